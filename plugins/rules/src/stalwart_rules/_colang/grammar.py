"""The grammar of one Colang statement. What is inside a condition is the core's to read."""

from __future__ import annotations

import functools

from lark import Lark, Token, Tree, UnexpectedInput

from .._quotes import STRING

# A statement is parsed alone so that one fault hides no other, and so that a flow which names
# no tool may use all the rest of Colang.
_SHARED = rf"""
?common: _IF REST                       -> if_
    | (_ELIF | _ELSE _IF) REST          -> elif_
    | _ELSE ":"?                        -> else_
    | _BOT REST                         -> bot
    | _USER REST                        -> user
    | (_STOP | _ABORT)                  -> stop
    | _RETURN REST?                     -> return_
    | _PASS                             -> pass_
    | TEXT                              -> text

call: [VARIABLE "="] _CALL NAME ("(" (argument ("," argument)* ","?)? ")")?
argument: NAME "=" value
value: _piece+
_piece: TEXT | CHUNK | OPEN (_piece | COMMA)* CLOSE | LEFT (_piece | COMMA)* RIGHT

OPEN: "("
CLOSE: ")"
LEFT: "["
RIGHT: "]"
COMMA: ","
VARIABLE: /\$[^\W\d]\w*/
NAME: /\w[\w.-]*/
TEXT: /{STRING}/
CHUNK: /[^\s,()\[\]"']+/
REST: /\S.*/
%ignore /\s+/
"""
_OWN = {
    1: """
?start: common | call
    | _DEFINE KIND REST?                -> define
    | _DO REST                          -> do
KIND: /(flow|subflow|bot|user)\\b/
""",
    2: """
?start: common | call
    | _FLOW NAME+ (VARIABLE* | "(" (VARIABLE ("," VARIABLE)*)? ")") ":"? -> flow
    | _IMPORT REST                      -> import_
    | _GLOBAL VARIABLE                  -> global_
    | _ACTIVATE REST                    -> activate
    | "@" REST                          -> decorator
""",
}
_WORDS = "if elif else bot user stop abort return pass define do flow import global activate"


@functools.cache
def _parser(version: int) -> Lark:
    words = {word.upper(): word for word in _WORDS.split()}
    words["CALL"] = "execute" if version == 1 else "await"
    terminals = "".join(f"_{name}: /{word}\\b/\n" for name, word in words.items())
    return Lark(_OWN[version] + _SHARED + terminals, parser="lalr")


def parse(text: str, version: int) -> Tree[Token] | None:
    """None for a statement that is not one of ours."""
    try:
        return _parser(version).parse(text)
    except UnexpectedInput:
        return None


def source(value: Tree[Token], text: str) -> str:
    """An argument's value as it was written."""
    first, last = value.children[0], value.children[-1]
    assert isinstance(first, Token) and isinstance(last, Token)
    return text[first.start_pos : last.end_pos]
