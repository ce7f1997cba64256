"""The command line. Each command imports only what it needs, so mistakes get a quick answer."""

import atexit
import gc
import io
import os
import sys
import warnings
from importlib.resources import files

from jointseg.errors import JointsegError
from jointseg.runs.interrupts import Interrupted


def main(arguments: list[str] | None = None) -> None:
    atexit.register(gc.freeze)  # spares the half second of collecting torch's objects at exit
    # Unless torch's idle threads sleep, a second busy program slows a run many times over. But
    # waking them is slow, so they first wait a moment for the next operation.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows writes no IPA to a pipe or a file
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"jointseg: warning: {message}\n"
    try:
        _dispatch(sys.argv[1:] if arguments is None else arguments)
    except (JointsegError, OSError) as error:
        print(f"jointseg: {error}", file=sys.stderr)
        sys.exit(1)
    except MemoryError:
        print(
            "jointseg: Memory ran out. Use less of the corpus, or a larger machine.",
            file=sys.stderr,
        )
        sys.exit(1)
    except Interrupted as stop:
        print(f"{stop}\nContinue with resume={stop.folder}", file=sys.stderr)
        sys.exit(128 + stop.signal_number)
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    match arguments:
        case ["score", *rest]:
            from jointseg.cli.score import score

            score(rest)
        case ["export", run, file] if not file.startswith("out=") and file[-1:] not in "/\\":
            from jointseg import load_model

            load_model(run).save(file)
            print(f"Model: {file}")
        case ["export", *_] if not {"-h", "--help"} & set(arguments):
            raise JointsegError(
                "export takes a run's folder, then a new file's name for its model."
            )
        case ["plugins", *rest] if set(rest) - {"-h", "--help"}:
            raise JointsegError(f"plugins takes no arguments: leave out {' '.join(rest)}.")
        case ["plugins"]:
            from jointseg.cli.plugins import list_plugins

            list_plugins()
        case _ if {"-h", "--help"} & set(arguments):
            print(files(__name__).joinpath("help.txt").read_text("utf-8"), end="")
        case _:
            from jointseg.cli.launch import launch

            launch(arguments)
