#!/usr/bin/env bash
# The demo runs outside the checkout: installed from a wheel, from a git URL, and from a copy without links, such as
# a zip gives. The last two take the last commit.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-python3}" -m build --outdir "$scratch/dist" "$checkout" > "$scratch/build.log"
"${PYTHON:-python3}" -m venv "$scratch/env"
cd "$scratch"
tar --list --file dist/*.tar.gz | grep '/LICENSE$'
env/bin/python -m zipfile --list dist/*.whl | grep 'dist-info/licenses/LICENSE'
git -C "$checkout" archive --format zip --output "$scratch/source.zip" HEAD
env/bin/python -m zipfile --extract source.zip unzipped
for source in dist/*.whl "git+file://$checkout" ./unzipped; do
    env/bin/pip install --quiet --no-compile --constraint "$checkout/constraints.txt" "$source"
    env/bin/sensegrow demo > demo.txt
    grep crane_bird demo.txt
    env/bin/pip uninstall --quiet --yes sensegrow
    echo "The demo runs from $source"
done
