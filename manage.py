#!/usr/bin/env python3
"""The same as the installed `gpu-portal` command."""

from portal.cli import main

if __name__ == "__main__":
    main()
