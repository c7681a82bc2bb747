"""What nvcc makes of CUDA gets the same verdicts as its source. These tests need nvcc."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.checker_cli import finding_kinds
from support.expected import expected_rows

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


pytestmark = [pytest.mark.release_only, pytest.mark.skipif(not NVCC, reason="needs nvcc")]


def compile_to_ptx(source: Path, target: Path, *options: str) -> None:
    """Also puts the source's directives on top."""
    command = [str(NVCC), "-ptx", *options, str(source), "-o", str(target)]
    subprocess.run(command, check=True, capture_output=True)
    lines = source.read_text().splitlines(keepends=True)
    target.write_text(
        "".join(line for line in lines if line.startswith("// @")) + target.read_text()
    )


def test_reported_kernels(phasecheck, corpus, tmp_path):
    folder = corpus / "reported/cuda"
    rows = expected_rows(folder)
    with ThreadPoolExecutor(4) as pool:
        names = [row["file"] for row in rows]
        list(pool.map(lambda n: compile_to_ptx(folder / n, tmp_path / f"{n}.ptx", "-G"), names))
    results = phasecheck.document("check", tmp_path)["results"]
    by_source = {Path(result["file"]).stem: result for result in results}
    assert len(results) == len(rows)
    for row in rows:
        result, kinds = by_source[row["file"]], set(row["expected"].split(",")) - {"clean"}
        assert result["status"] == ("fail" if kinds else "pass"), row["file"]
        assert finding_kinds(result) == kinds, row["file"]
        for finding in result["findings"]:
            assert {Path(each["file"]).name for each in finding["accesses"]} == {row["file"]}


ON_CUB = """
// @Launch: grid=1 block=64
// @Kernel: sort
// @Output: forall (OUT[0] == 0 and OUT[1] == 1 and OUT[127] == 127)
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>

template <bool waits> __global__ void sum_twice(int *out) {
  using Reduce = cub::BlockReduce<int, 64>;
  __shared__ typename Reduce::TempStorage storage;
  int first = Reduce(storage).Sum(threadIdx.x);
  if (waits)
    __syncthreads();
  int second = Reduce(storage).Sum(blockDim.x - threadIdx.x);
  if (threadIdx.x == 0)
    *out = first + second;
}
template __global__ void sum_twice<true>(int *);
template __global__ void sum_twice<false>(int *);

__global__ void sort(int *out) {
  using Sort = cub::BlockRadixSort<int, 64, 2>;
  __shared__ typename Sort::TempStorage storage;
  int at = 2 * threadIdx.x, keys[2] = {at * 37 % 128, (at + 1) * 37 % 128};
  Sort(storage).Sort(keys, 0, 7);
  out[at] = keys[0], out[at + 1] = keys[1];
}
"""


@pytest.mark.parametrize(("option", "name"), [("-G", "out"), ("-lineinfo", "param_0")])
def test_kernels_built_on_cub(phasecheck, tmp_path, option, name):
    source, module = tmp_path / "cub.cu", tmp_path / "cub.ptx"
    source.write_text(ON_CUB.replace("OUT", name))
    compile_to_ptx(source, module, option)
    document = phasecheck.document("check", module, "--input", f"{name} = zeros(128)")
    results = {result["name"]: result for result in document["results"]}
    assert results["sort"]["status"] == results["sum_twice<true>"]["status"] == "pass"
    racy = results["sum_twice<false>"]
    assert finding_kinds(racy) == {"data_race"}
    assert {each["file"] for found in racy["findings"] for each in found["accesses"]} == {
        str(source)
    }
