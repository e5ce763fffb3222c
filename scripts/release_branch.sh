#!/usr/bin/env bash
# Commits a tarball's content, binaries included, to the branch `release`, for installs from git
# that cannot build. The work tree, the index and the current branch are left alone.
# usage: release_branch.sh TARBALL [BRANCH]
set -euo pipefail

tarball=${1:?usage: release_branch.sh TARBALL [BRANCH]}
branch=refs/heads/${2:-release}

if git worktree list --porcelain | grep -qxF "branch $branch"; then
  echo "$branch is checked out. Name another branch, or switch away from it." >&2
  exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/tree"
tar -xzf "$tarball" -C "$scratch/tree"

# ansible-galaxy wants a galaxy.yml in a repository. JSON is YAML, so the manifest supplies it.
version=$(python3 - "$scratch/tree" <<'PYTHON'
import json, os, sys

os.chdir(sys.argv[1])
with open("MANIFEST.json") as manifest, open("galaxy.yml", "w") as galaxy:
    info = json.load(manifest)["collection_info"]
    json.dump({key: value for key, value in info.items() if value}, galaxy, indent=2)
os.remove("MANIFEST.json")
os.remove("FILES.json")
print(info["version"])
PYTHON
)

GIT_DIR=$(git rev-parse --absolute-git-dir)
export GIT_DIR GIT_INDEX_FILE=$scratch/index
git -C "$scratch/tree" --work-tree=. add --all --force
parent=$(git rev-parse --quiet --verify "$branch" || true)
commit=$(git commit-tree "$(git write-tree)" ${parent:+-p "$parent"} -m "Release $version")
git update-ref "$branch" "$commit" "$parent"
echo "$commit"
