#!/usr/bin/env bash
# Cross-builds bide and bide-sim with zig, and prints PLATFORM=DIRECTORY for scripts/package.py.
# usage: build_portable.sh PLATFORM...
set -euo pipefail
cd "$(dirname "$0")/.."

# RHEL 7's. Anything built against it runs on RHEL 8 and every later distribution.
glibc=2.17
# Used only when the installed Rust lacks a target.
conda_rust=1.94.0

triple() {
  case $1 in
    linux-x86_64 | linux-aarch64) echo "${1#*-}-unknown-linux-gnu" ;;
    darwin-x86_64 | darwin-aarch64) echo "${1#*-}-apple-darwin" ;;
    *) echo "Unknown platform '$1'. Use linux- or darwin-, then x86_64 or aarch64." >&2 && return 1 ;;
  esac
}

targets=()
missing=()
for platform in "$@"; do
  target=$(triple "$platform")
  targets+=("$target")
  [[ -d $(rustc --print target-libdir --target "$target") ]] || missing+=("$target")
done

if ((${#missing[@]})); then
  if ! command -v micromamba >/dev/null; then
    echo "Rust lacks a target. Run: rustup target add ${missing[*]}" >&2
    exit 1
  fi
  packages=("rust=$conda_rust")
  for target in "${targets[@]}"; do packages+=("rust-std-$target=$conda_rust"); done
  if [[ -d .venv/rust ]]; then verb=install; else verb=create; fi
  micromamba "$verb" -qy -p "$PWD/.venv/rust" -c conda-forge "${packages[@]}" >&2
  PATH=$PWD/.venv/rust/bin:$PATH
fi

scripts/setup_env.py cross
PATH=$PWD/.venv/cross/bin:$PATH

# One run for all targets: it keeps the cores busy while another target links.
flags=()
for target in "${targets[@]}"; do flags+=(--target "${target/%-gnu/-gnu.$glibc}"); done
cargo-zigbuild zigbuild --locked --profile portable -p bide -p bide-sim "${flags[@]}" >&2

for platform in "$@"; do
  echo "$platform=${CARGO_TARGET_DIR:-target}/$(triple "$platform")/portable"
done
