"""Writes TensorBoard's event files, without torch."""

import math
import struct
import textwrap
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from jointseg.storage.folders import EVENTS


class Events:
    def __init__(self, folder: Path) -> None:
        # TensorBoard's own writer has a thread, which meets a full disk with a traceback or a hang.
        # It reads a folder's files in the order of their names.
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        self._writer = RecordWriter((folder / f"{EVENTS}{seconds}.{nanoseconds:09d}").open("ab"))
        self._add(0, file_version="brain.Event:2")

    def close(self) -> None:
        self._writer.close()

    def forget_from(self, step: int) -> None:
        """Hides what a killed run logged after its last checkpoint."""
        self._add(step, session_log=SessionLog(status=SessionLog.START))

    def scalars(self, values: Mapping[str, Any], step: int) -> None:
        """Logs the values that are finite numbers."""
        numbers = [
            Summary.Value(tag=tag, simple_value=value)
            for tag, value in values.items()
            if isinstance(value, int | float) and math.isfinite(value)
        ]
        self.summary(Summary(value=numbers), step)

    def text(self, tag: str, lines: Iterable[str], step: int) -> None:
        # TensorBoard renders Markdown, and only in a code block do `*`, `_` and `<` stay phones.
        self.summary(text_pb(tag, textwrap.indent("\n".join(lines), "    ")), step)

    def png(self, tag: str, content: bytes, step: int) -> None:
        width, height = struct.unpack(">II", content[16:24])
        image = Summary.Image(width=width, height=height, encoded_image_string=content)
        self.summary(Summary(value=[Summary.Value(tag=tag, image=image)]), step)

    def summary(self, summary: Summary, step: int = 0) -> None:
        self._add(step, summary=summary)

    def _add(self, step: int, **content: Any) -> None:
        self._writer.write(Event(wall_time=time.time(), step=step, **content).SerializeToString())
        self._writer.flush()
