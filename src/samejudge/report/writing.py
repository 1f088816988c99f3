"""Writing a run's report into its folder."""

from os import PathLike
from pathlib import Path

from samejudge.analysis.summary import Summary, summarise
from samejudge.analysis.tables import RunTables
from samejudge.report.export import export_files
from samejudge.report.figures import FILES
from samejudge.report.pages import html_page, markdown_page
from samejudge.report.sections import compose
from samejudge.store.files import replacing
from samejudge.store.folder import RunFolder


def write_report(
    folder: RunFolder, by: str | None = None, export: str | PathLike[str] | None = None
) -> Summary:
    """Write summary.json, report.html, report.md and its figures. The folder must be claimed."""
    summary = summarise(RunTables(folder), by)
    document = compose(summary)
    files = {f"figures/{chart.name}.svg": chart.svg for chart in document.charts} | {
        "summary.json": summary.to_json(),
        "report.md": markdown_page(document),
        "report.html": html_page(document),
    }
    (folder.path / "figures").mkdir(exist_ok=True)
    for name, text in files.items():
        with replacing(folder.path / name) as file:
            file.write(text)
    for stale in {f"figures/{name}.svg" for name in FILES} - files.keys():
        (folder.path / stale).unlink(missing_ok=True)
    if export is not None:
        export_files(document, Path(export))
    return summary
