"""Runs one race-free kernel in the checker and on PoCL, to compare the buffers that it leaves."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyopencl as cl

from support.checker_cli import Checker

Buffers = dict[str, bytes]


@dataclass(frozen=True)
class Image:
    shape: tuple[int, ...]
    order: str
    channel_type: str
    fill: str = "zeros"
    is_array: bool = False

    def directive(self) -> str:
        sizes = ", ".join(map(str, self.shape))
        return f"image({sizes}, CL_{self.order} CL_{self.channel_type}, {self.fill})"


@dataclass(frozen=True)
class Kernel:
    """`main_kernel` takes `global uchar *out`, which starts as zeros, and then the images."""

    source: str
    out_size: int
    items: int
    group: int = 1
    images: dict[str, Image] = field(default_factory=dict)


def run_in_checker(phasecheck: Checker, kernel: Kernel, folder: Path) -> Buffers:
    inputs = [f"out = zeros({kernel.out_size})"]
    inputs += [f"{name} = {image.directive()}" for name, image in kernel.images.items()]
    path = folder / "kernel.cl"
    path.write_text(
        f"// @Launch: global={kernel.items} local={kernel.group} subgroup={min(4, kernel.group)}\n"
        + "".join(f"// @Input: {line}\n" for line in inputs)
        + kernel.source
    )
    (result,) = phasecheck.report("check", "--buffers", path)["results"]
    assert result["status"] == "pass", result.get("error") or result["findings"] or result
    return {name: bytes.fromhex(text) for name, text in result["buffers"].items()}


class Pocl:
    def __init__(self) -> None:
        (platform,) = (p for p in cl.get_platforms() if p.name == "Portable Computing Language")
        self.context = cl.Context(platform.get_devices()[:1])
        self.queue = cl.CommandQueue(self.context)

    def image(self, image: Image, pixels: bytes) -> cl.Image:
        layout = cl.ImageFormat(
            getattr(cl.channel_order, image.order), getattr(cl.channel_type, image.channel_type)
        )
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Image(
            self.context, flags, layout, image.shape, hostbuf=pixels, is_array=image.is_array
        )

    def run(self, kernel: Kernel, pixels: Buffers) -> Buffers:
        """`pixels` has the first bytes of each image. Those that start as zeros are read back."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        out = np.zeros(kernel.out_size, np.uint8)
        buffer = cl.Buffer(self.context, flags, hostbuf=out)
        images = {name: self.image(image, pixels[name]) for name, image in kernel.images.items()}
        program = cl.Program(self.context, kernel.source).build(
            ["-w", "-cl-opt-disable"], cache_dir=False
        )
        program.main_kernel(self.queue, (kernel.items,), (kernel.group,), buffer, *images.values())
        cl.enqueue_copy(self.queue, out, buffer)
        buffers = {"out": out.tobytes()}
        for name, image in images.items():
            if kernel.images[name].fill != "zeros":
                continue
            shape = kernel.images[name].shape
            copy = np.zeros(len(pixels[name]), np.uint8)
            cl.enqueue_copy(self.queue, copy, image, origin=(0,) * len(shape), region=shape)
            buffers[name] = copy.tobytes()
        return buffers
