"""Tables as CSV and LaTeX, and figures as PDF and SVG."""

from pathlib import Path

from samejudge.report.document import Document
from samejudge.report.tables.table import Shown, Table
from samejudge.report.text import one_line
from samejudge.store.files import guard_formula, replacing

_LATEX = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    # Braces keep a bracket or star at the start of a row from joining the \\ before it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
    }
)


def export_files(document: Document, folder: Path) -> None:
    signature = document.info.signature
    folder.mkdir(parents=True, exist_ok=True)
    for table in document.tables:
        with replacing(folder / f"{table.name}.csv") as file:
            file.write(csv_table(table, signature))
        with replacing(folder / f"{table.name}.tex") as file:
            file.write(latex_table(table, signature))
    for chart in document.charts:
        with replacing(folder / f"{chart.name}.svg") as file:
            file.write(chart.svg)
        with replacing(folder / f"{chart.name}.pdf") as file:
            file.buffer.write(chart.render("pdf"))


def csv_table(table: Table, signature: str) -> str:
    def guarded(cell: object) -> object:
        return guard_formula(one_line(cell)) if isinstance(cell, str) else cell

    frame = table.to_frame().assign(signature=signature).astype(object)
    return frame.map(guarded).rename(columns=guarded).to_csv(index=False, lineterminator="\n")


def latex_table(table: Table, signature: str) -> str:
    """A float that needs the booktabs and adjustbox packages."""

    def text(words: str) -> str:
        return one_line(words).translate(_LATEX)

    def cell(shown: Shown) -> str:
        interval = rf" {{\scriptsize ({text(shown.interval)})}}" if shown.interval else ""
        mark = rf"\textsuperscript{{{shown.footnote}}}" if shown.footnote else ""
        return text(shown.text) + interval + mark

    columns, rows, footnotes = table.layout
    notes = [rf"\textsuperscript{{{mark}}}~{text(note)}" for mark, note in footnotes.items()]
    breakable = text(signature).replace(r"\textbar{}", r"\textbar\allowbreak{}")
    lines = [
        r"% \usepackage{booktabs,adjustbox}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{text(table.title)}}}",
        rf"\label{{tab:{table.name}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{''.join('lr'[column.numeric] for column in columns)}}}",
        r"\toprule",
        " & ".join(cell(Shown(c.heading, "", c.footnote)) for c in columns) + r" \\",
        r"\midrule",
        *(" & ".join(map(cell, row)) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\par\smallskip\raggedright\footnotesize",
        " ".join([text(table.note.replace("`", "")), *notes]),
        rf"\par{{\tiny\ttfamily {breakable}\par}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
