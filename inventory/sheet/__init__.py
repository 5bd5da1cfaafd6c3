"""The inventory as a spreadsheet: import with a preview, and export."""
