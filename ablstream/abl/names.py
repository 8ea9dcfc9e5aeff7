"""The names of the methods, apart from them so that --help loads no compiled code."""

from typing import Literal

AlignMethod = Literal["wm", "wb", "st1", "st2", "st3", "st4", "context", "left", "right"]
SelectMethod = Literal["first", "leaf", "branch", "context"]
