"""The `ctxinspect` command. Each command imports what it needs, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ctxcore.analysis import Report
    from ctxcore.policy import Policy

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Log = Annotated[Path, typer.Argument(metavar="LOG", help="A session log.", readable=False)]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help=(
            "claude-code, codex, openai-chat or anthropic. By default it is found from the content."
        ),
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")]
Rules = Annotated[
    list[str] | None,
    typer.Option("--rule", metavar="TEXT", help="Follow these words too. May be repeated."),
]


def _policy_option(purpose: str) -> object:
    return typer.Option("--policy", metavar="NAME|FILE", help=f"A preset or a TOML file {purpose}.")


@app.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:  # pyright: ignore[reportUnusedFunction]
    """See what filled an agent's context window, what was cut, and what would have kept it.

    Without a command it opens the app.
    """
    if context.invoked_subcommand is None:
        open_app()


@app.command("open")
def open_app(
    log: Annotated[
        Path | None, typer.Argument(metavar="[LOG]", help="By default, a sample.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(ge=1, le=65535, help="By default 8501, or the next free one.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = "127.0.0.1",
    root: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", exists=True, file_okay=False, help="Offer the logs in this folder."
        ),
    ] = None,
    format: Format = None,
) -> None:
    """Open the app in a browser."""
    from ctxcore.readers import load
    from ctxcore.ui.launch import launch

    if log:
        # A bad file is one sentence here, not a page that fails.
        load(log, format)
    launch(log, format, host, port, root)


@app.command()
def report(
    log: Log,
    rules: Rules = None,
    policy: Annotated[
        str | None, _policy_option("whose budget shares the log is held against")
    ] = None,
    as_json: AsJson = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a redacted .png, .svg, .html or .md.")
    ] = None,
    format: Format = None,
) -> None:
    """Measure a log as it was recorded."""
    from ctxcore.analysis import analyze
    from ctxcore.readers import load

    chosen = _policy(policy)
    result = analyze(load(log, format), rules or (), chosen)
    if out:
        from ctxcore.export import write_report

        write_report(result, out)
    _show(result, as_json)


@app.command()
def replay(
    log: Log,
    policy: Annotated[str | None, _policy_option("to replay under")] = None,
    window: Annotated[
        int | None, typer.Option(metavar="N", ge=1, help="Override the policy's window.")
    ] = None,
    rules: Rules = None,
    as_json: AsJson = False,
    format: Format = None,
) -> None:
    """Measure a log as it would have been sent under a policy."""
    from ctxcore import pipeline
    from ctxcore.analysis import analyze
    from ctxcore.readers import load

    chosen = _policy(policy)
    if window:
        chosen = chosen.changed(window_tokens=window)
    _show(analyze(pipeline.replay(load(log, format), chosen), rules or ()), as_json)


def _policy(name: str | None) -> "Policy":
    from ctxcore.policy import PRESETS, Policy

    name = name or "default"
    is_file = name not in PRESETS and (name.endswith(".toml") or Path(name).exists())
    return Policy.load(name) if is_file else Policy.preset(name)


def _show(result: "Report", as_json: bool) -> None:
    if as_json:
        import json

        # ASCII, so that no control character or code page can alter it on the way.
        typer.echo(json.dumps(result.model_dump(mode="json")))
    else:
        from ctxcore.cli.terminal import print_report

        print_report(result)


def main() -> None:
    try:
        app(prog_name="ctxinspect")
    except Exception as error:
        from ctxcore.model import InspectorError

        if not isinstance(error, InspectorError):
            raise
        typer.echo(str(error), err=True)
        sys.exit(2)
