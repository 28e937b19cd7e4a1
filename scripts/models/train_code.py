"""Rebuilds models/code_*.json. It never opens SOCO's Java files."""

import argparse
from pathlib import Path

from scripts.data.code_corpora import soco, translations
from speechplag.code import train_reuse


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("soco", type=Path, help="the folder fire14-source-code-training-dataset")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "models")
    args = parser.parse_args()
    in_c = soco(args.soco, "c"), "the C files of SOCO 2014 (Flores, Rosso, Moreno and Villatoro-Tello)"
    across = translations(), "model-written and model-labelled translations"
    for method, (labelled, data) in {"overlap": in_c, "monolingual": in_c, "crosslingual": across}.items():
        model = train_reuse(*labelled, method=method)
        model = model.model_copy(update={"note": f"{model.note} Data: {data}."})
        model.save(args.out / f"code_{method}.json")
        print(model.note)


if __name__ == "__main__":
    main()
