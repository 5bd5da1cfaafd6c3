"""Tells a program's source and settings, quoted in a traceback or echoed, from what the program said."""

import re

_FRAME = re.compile(r'File "[^"\n]{1,400}+", line \d++(?:,? in \S++)?\s*+$')
_SETTING = re.compile(r""", (?:[a-z_0-9]{1,40}+=|["'][a-z_0-9]{1,40}+["']: )""")
_SETTINGS_IN_A_DUMP = 5
_PREFIX = (
    r"(?-x:\d{1,5}: ?|\[[^\]\n]{1,60}+\]:? ?|\([^)\n]{1,60}+\) |(?:ERROR|INFO) [\d: -]{1,20}+\S{1,60}+ )"
)
_STATEMENT = re.compile(
    _PREFIX
    + r"""{0,3}+\s*+(?:
        raise\ [A-Za-z_][\w.]*+(?:\(|\s*$)
      | except\b[^:\n]*+:
      | (?:if|elif|assert)\ (?:not\ )?(?:["']|isinstance\(|torch\.)
      | (?:print|warn|warnings\.warn|(?:self\.)?log(?:ger|ging)?\.\w++)\(
      | \++\ (?:echo|grep|egrep|export|trap|printf|sed|awk)\b
      | \#\ ?SBATCH\b
      | (?:│\ ++(?:❱\ ++)?|-{1,4}>\ )\d++\ [ │]   # as Rich and IPython quote source
    )""",
    re.VERBOSE,
)


def is_source(line: str, line_above: str) -> bool:
    if _STATEMENT.match(line):
        return True
    # A dump of settings sets words such as "bf16", "require" and "gpu" side by side by chance.
    if len(_SETTING.findall(line)) >= _SETTINGS_IN_A_DUMP and "rror" not in line:
        return True
    if (own := _FRAME.search(line)) and own.start() < 100 and "Error:" not in line:
        return True
    # Python indents a frame's source past the word "File", whatever prefix the launcher adds.
    frame = _FRAME.search(line_above)
    return frame is not None and line[frame.start() : frame.start() + 2] == "  "
