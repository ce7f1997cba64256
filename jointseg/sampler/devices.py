"""Choosing a device, and how its memory is used."""

import ctypes
import platform
import re

import torch

from jointseg.errors import JointsegError
from jointseg.sampler.workspace import Workspace
from jointseg.settings import Settings

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_MOST_LANES = 2  # they take turns in Python


def choose_device(name: str) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise JointsegError(f"Unknown device '{name}'. Choose auto, cpu, cuda or cuda:N.")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        found = torch.cuda.device_count() or "no"
        raise JointsegError(f"device={name}, but PyTorch finds {found} GPU here. Use device=cpu.")
    return device


def workspace_for(settings: Settings, device: torch.device) -> Workspace:
    """A GPU wants few, large chunks. A CPU gains nothing from chunks that outgrow its caches."""
    lanes = 1 if device.type == "cuda" else min(torch.get_num_threads(), _MOST_LANES)
    if settings.sampler.memory_mb != "auto":
        return Workspace(settings.sampler.memory_mb, lanes)
    if device.type == "cuda":
        return Workspace(torch.cuda.get_device_properties(device).total_memory // 4 >> 20)
    return Workspace(lanes=lanes)


def keep_freed_memory() -> None:
    """glibc returns freed memory to the system, and faulting it back in takes a fifth of a run."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 512 << 20)
