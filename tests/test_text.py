from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from samejudge.report.text import markdown, one_line, printable, terminal


def test_escapes_and_bidi_marks_are_spelled_out():
    assert printable("a\x1b[2J\x9b\u202eb\rc\r\nd") == "a\\x1b[2J\\x9b\\u202eb\\rc\nd"


def test_other_scripts_are_left_alone():
    text = "می\u200cخواهم 東京 👩\u200d🔬"
    assert printable(text) == text


def test_rich_reads_no_markup():
    console = Console()
    with console.capture() as shown:
        console.print(terminal("[/red] :smile: [link=x]y"))
    assert shown.get() == "[/red] :smile: [link=x]y\n"


def test_one_line_is_cut_to_width():
    assert one_line("one\n two  three", 8) == "one two…"


@settings(derandomize=True, max_examples=200, database=None)
@given(st.text("\\`*_[]()<>|~$&#!-+=:.1a \n", min_size=1).filter(str.strip))
@example("![x](y) <b>bold</b> &amp; __init__ ~~a~~")
@example("1. first")
@example("---")
def test_markdown_renders_as_the_text_itself(text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    for source in (markdown(text), f"| {markdown(text)} |\n|---|"):
        tokens = parser.parse(source)
        (inline,) = [token for token in tokens if token.type == "inline"]
        assert tokens[0].type in {"paragraph_open", "table_open"}
        assert [(t.type, t.content) for t in inline.children] == [("text", one_line(text))]
