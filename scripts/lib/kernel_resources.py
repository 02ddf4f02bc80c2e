"""Lists what each compiled kernel needs on a GPU, and fails on those that break their budget.

Usage: kernel_resources.py cuda|hip FOLDER, on what scripts/check-devices has left there.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# The inner kernels may spill no register, and have this many bytes of stack.
STACK_BUDGETS = {
    r"ecal::(Multifit|RatioTime)": 0,
    r"ecal::AnyMultifit": 64,
    r"pixels::LocateTile": 0,
    r"pixels::LabelTile": 16,
    r"tracks::FitBin<BrokenLine": 0,
    r"polynomials::Evaluate<\w+, FixedForm|dedx::Correct<SharedGrid": 0,
    # A shape that is known only at run time indexes its coordinates and its unfinished sums: 64 doubles, and padding.
    r"polynomials::Evaluate<\w+, WalkedForm": 528,
}

# On CUDA, these may have so many registers. With 168, a multiprocessor holds 12 of its 64 warps.
REGISTER_BUDGETS = {r"ecal::(Multifit|RatioTime|AnyMultifit)": 168}

# Every other kernel is single precision.
DOUBLE_PRECISION = (
    r"double"  # polynomials, where the user asks for it
    r"|polynomials::(Fit|Factorise|sample)"  # least squares
    r"|clusters::FinishCluster"  # E^2 t can leave the range of a float
    r"|dedx::Average"  # one division of an exact 51-bit sum for each mean
)


@dataclass(frozen=True, order=True)
class Kernel:
    name: str
    registers: int
    spilled_bytes: int
    stack_bytes: int
    has_doubles: bool

    def faults(self) -> Iterator[str]:
        for pattern, budget in STACK_BUDGETS.items():
            if re.match(pattern, self.name) and self.spilled_bytes > 0:
                yield f"spills {self.spilled_bytes} bytes of registers"
            if re.match(pattern, self.name) and self.stack_bytes > budget:
                yield f"has {self.stack_bytes} bytes of stack, and may have {budget}"
        if self.has_doubles and not re.search(DOUBLE_PRECISION, self.name):
            yield "has double-precision instructions"


def short_name(symbol: str) -> str:
    """The functor, or the function around the lambda, that Kokkos's entry point runs. Empty for Kokkos's own."""
    text = subprocess.run(["c++filt", "--no-recurse-limit", symbol], capture_output=True, text=True, check=True).stdout
    text = re.sub(r"\(anonymous namespace\)::|kreco::detail::WithScratch<", "", text)
    start = re.search(r"&\(?(?:[\w:<>]+ )?kreco::([\w:]+)", text) or re.search(r"kreco::([\w:]+)", text)
    if not start or "ViewValueFunctor" in text:
        return ""
    end, depth = start.end(), 0
    while text[end] == "<" or depth > 0:
        depth += {"<": 1, ">": -1}.get(text[end], 0)
        end += 1
    return start[1] + re.sub(r"\w+::| (?=>)", "", text[start.end() : end])


def reaches(pattern: str, symbol: str, bodies: dict[str, str]) -> bool:
    """Whether a function, or any that it calls, has such an instruction."""
    seen, pending = set(), [symbol]
    while pending:
        current = pending.pop()
        seen.add(current)
        if re.search(pattern, bodies[current]):
            return True
        pending += (set(re.findall(r"\w+", bodies[current])) & bodies.keys()) - seen
    return False


def cuda_kernels(log: Path) -> Iterator[Kernel]:
    ptx = log.with_suffix(".ptx").read_text()
    bodies = dict(
        re.findall(r"\.(?:entry|func) +(?:\([^)]*\) *)?(\w+)\([^;{]*\{(.*?)^\}", ptx, re.DOTALL | re.MULTILINE)
    )
    for symbol, stack, spilled, registers in re.findall(
        r"Function properties for (\w+)\s+(\d+) bytes stack frame, (\d+) bytes spill stores.*\n.*Used (\d+) registers",
        log.read_text(),
    ):
        doubles = reaches(r"\b(add|sub|mul|fma|div|rcp|sqrt|min|max|setp|cvt)\.[\w.]*f64", symbol, bodies)
        yield Kernel(short_name(symbol), int(registers), int(spilled), int(stack), doubles)


def hip_kernels(log: Path) -> Iterator[Kernel]:
    assembly = log.with_suffix(".s").read_text()
    bodies = dict(re.findall(r"^(\w+): +; @\w+$(.*?)^\.Lfunc_end", assembly, re.DOTALL | re.MULTILINE))
    for symbol, stack, registers, spilled in re.findall(
        r"^    \.name: +(\w+)\s+\.private_segment_fixed_size: (\d+).*?\.vgpr_count: +(\d+)\s+\.vgpr_spill_count: (\d+)",
        assembly,
        re.DOTALL | re.MULTILINE,
    ):
        doubles = reaches(r"\bv_\w*f64", symbol, bodies)
        yield Kernel(short_name(symbol), int(registers), 4 * int(spilled), int(stack), doubles)


def main(target: str, folder: str) -> int:
    read = {"cuda": cuda_kernels, "hip": hip_kernels}[target]
    kernels = sorted({kernel for log in Path(folder).glob("*.log") for kernel in read(log) if kernel.name})
    print(f"{target + ' kernel':<64}registers  spills  stack  doubles")
    for kernel in kernels:
        figures = f"{kernel.registers:>9}{kernel.spilled_bytes:>8}{kernel.stack_bytes:>7}"
        print(f"{kernel.name:<64}{figures}{'  yes' if kernel.has_doubles else ''}")
    faults = [f"{kernel.name} {fault}" for kernel in kernels for fault in kernel.faults()]
    for pattern, budget in REGISTER_BUDGETS.items() if target == "cuda" else ():
        crowded = (kernel for kernel in kernels if re.match(pattern, kernel.name) and kernel.registers > budget)
        faults += [f"{kernel.name} has {kernel.registers} registers, and may have {budget}" for kernel in crowded]
    for pattern in STACK_BUDGETS:
        if not any(re.match(pattern, kernel.name) for kernel in kernels):
            faults.append(f"no kernel matches the budget for {pattern}")
    for fault in faults:
        print(f"{target}: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
