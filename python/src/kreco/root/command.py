"""The command `kreco-root`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import get_args

from kreco.errors import InputError, exit_status, show
from kreco.root.exporting import Format, to_root
from kreco.root.importing import from_root
from kreco.root.trees import open_root


def list_branches(options: Namespace) -> None:
    with open_root(options.file) as file:
        for name in file.trees:
            try:
                tree = file.tree(name)
                branches = [f"  {branch:<31} {kind}" for branch, kind in tree.branch_types().items()]
            except InputError as error:  # the other trees may be sound
                show(f"{name}: {error}")
            else:
                show("\n".join([f"{name}: {tree.entries:,} entries", *branches]))


def import_files(options: Namespace) -> None:
    from_root(options.files, options.output, options.mapping, chunk_entries=options.chunk_entries, force=options.force)
    show(f"Wrote {options.output}")


def export_dataset(options: Namespace) -> None:
    to_root(
        options.dataset,
        options.output,
        options.mapping,
        format=options.format,
        events_of=options.events_of,
        chunk_rows=options.chunk_rows,
        force=options.force,
    )
    show(f"Wrote {options.output}")


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="kreco-root",
        description="Converts ROOT TTrees and RNTuples to kreco's datasets and back.",
        epilog="docs/root.md explains the mapping.",
    )
    commands = parser.add_subparsers(required=True, title="commands")

    listing = commands.add_parser("list", help="shows a file's trees and branches")
    listing.add_argument("file")
    listing.set_defaults(action=list_branches)

    importing = commands.add_parser("import", help="from ROOT files to a dataset")
    importing.add_argument("files", nargs="+", metavar="file")
    importing.add_argument("--output", required=True, help="a .h5 file or a CSV folder")
    importing.add_argument("--mapping", help="YAML that names the branches and units. Not needed for an exported file")
    importing.add_argument("--chunk-entries", type=int, metavar="N", help="default: about 50 MB")
    importing.add_argument("--force", action="store_true", help="replaces an output that no import made")
    importing.set_defaults(action=import_files)

    exporting = commands.add_parser("export", help="from a dataset to a ROOT file")
    exporting.add_argument("dataset")
    exporting.add_argument("--output", required=True, help="a .root file")
    exporting.add_argument("--mapping", help="default: every column, as the branch <table>_<column>")
    exporting.add_argument("--format", choices=get_args(Format), default="ttree", help="default: ttree")
    exporting.add_argument("--events-of", metavar="DATASET", help="writes an entry for each event of this dataset")
    exporting.add_argument("--chunk-rows", type=int, default=1_000_000, metavar="N", help="default: 1000000")
    exporting.add_argument("--force", action="store_true", help="replaces an output that no export made")
    exporting.set_defaults(action=export_dataset)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(argv)
    return exit_status("kreco-root", lambda: options.action(options))
