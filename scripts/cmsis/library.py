"""Fetches CMSIS-DSP and builds it, unmodified, into a static archive."""

import hashlib
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from process import Failure, run, workers

VERSION = "1.10.3"
SHA256 = "307d32298faa7c58db912851027fce35f886fec7eb1a27c4b309ce1a97f47519"
FLAGS = ("-O2", "-ffp-contract=off", "-fno-math-errno", "-D__GNUC_PYTHON__")


@dataclass(frozen=True)
class Toolchain:
    """A compiler, and the folder for its build of the library in `source`."""

    compiler: Path
    source: Path
    folder: Path
    flags: tuple[str, ...] = ()

    @property
    def command(self) -> list[str]:
        includes = [f"-I{self.source / name}" for name in ("Include", "PrivateInclude")]
        return [str(self.compiler), *FLAGS, *includes, *self.flags]

    @property
    def archive(self) -> Path:
        return self.folder / "libCMSISDSP.a"


def fetch(folder: Path) -> Path:
    """The unpacked source package in `folder`, which is downloaded if it is not there."""
    source = folder / f"cmsisdsp-{VERSION}"
    if source.is_dir():
        return source
    package = folder / f"{source.name}.tar.gz"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        if not package.exists():
            print(f"fetching {package}", file=sys.stderr)
            # pip runs the package's setup.py, so it has to check the hash first.
            pin = Path(scratch, "requirements.txt")
            pin.write_text(f"cmsisdsp=={VERSION} --hash=sha256:{SHA256}\n")
            download = ["download", "--no-deps", "--no-binary", "cmsisdsp", "--require-hashes"]
            run("pip", [sys.executable, "-m", "pip", *download, "--requirement", pin, "--dest", folder])
        if hashlib.sha256(package.read_bytes()).hexdigest() != SHA256:
            raise Failure(f"the SHA-256 of {package} is not {SHA256}")
        run("tar", ["tar", "--extract", "--no-same-owner", "--file", package, "--directory", scratch])
        Path(scratch, source.name).rename(source)
    return source


def _fingerprint(toolchain: Toolchain) -> str:
    digest = hashlib.sha256(repr(toolchain.command).encode())
    for path in [toolchain.compiler, *sorted(toolchain.source.rglob("*.[ch]"))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def build(toolchain: Toolchain, jobs: int) -> None:
    """Builds the archive, unless it is up to date. A member for each file keeps what a program links small."""
    stamp, fingerprint = toolchain.folder / "stamp", _fingerprint(toolchain)
    if toolchain.archive.exists() and stamp.exists() and stamp.read_text() == fingerprint:
        return
    sources = sorted(toolchain.source.glob("Source/*/arm_*.c"))
    print(f"compiling {len(sources)} files with {toolchain.compiler}", file=sys.stderr)
    shutil.rmtree(toolchain.folder, ignore_errors=True)
    toolchain.folder.mkdir(parents=True)

    def compile_one(source: Path) -> Path:
        member = toolchain.folder / f"{source.stem}.o"
        run(f"{toolchain.compiler.name} on {source.name}", [*toolchain.command, "-c", source, "-o", member])
        return member

    with workers(jobs) as pool:
        members = list(pool.map(compile_one, sources))
    run("llvm-ar-22", ["llvm-ar-22", "rcs", toolchain.archive, *members])
    stamp.write_text(fingerprint)
