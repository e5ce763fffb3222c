#!/usr/bin/env bash
# Cross-builds bide and bide-sim with zig, and prints PLATFORM=DIRECTORY for scripts/package.py and scripts/wheels.py.
# usage: [OPTIMIZED='PLATFORM...'] build_portable.sh PLATFORM...
#
# With OPTIMIZED, the other platforms are built without optimization. Those binaries are only for tests.
set -euo pipefail
cd "$(dirname "$0")/.."

# RHEL 7's. Anything built against it runs on RHEL 8 and every later distribution.
glibc=2.17
# Used only when the installed Rust lacks a target.
conda_rust=1.94.0

triple() {
  case $1 in
    linux-x86_64 | linux-aarch64) echo "${1#*-}-unknown-linux-gnu" ;;
    musl-x86_64 | musl-aarch64) echo "${1#*-}-unknown-linux-musl" ;;
    darwin-x86_64 | darwin-aarch64) echo "${1#*-}-apple-darwin" ;;
    *) echo "Unknown platform '$1'. Use linux-, musl- or darwin-, then x86_64 or aarch64." >&2 && return 1 ;;
  esac
}

has_std() {
  [[ -d $(rustc --print target-libdir --target "$1") ]]
}

missing=()
packages=("rust=$conda_rust")
for platform in "$@"; do
  target=$(triple "$platform")
  has_std "$target" || missing+=("$target")
  # conda-forge has no standard library for musl, only the source to build one from.
  if [[ $target == *-musl ]]; then packages+=("rust-src=$conda_rust"); else packages+=("rust-std-$target=$conda_rust"); fi
done

if ((${#missing[@]})); then
  if ! command -v micromamba >/dev/null; then
    echo "Rust lacks a target. Run: rustup target add ${missing[*]}" >&2
    exit 1
  fi
  if [[ -d .venv/rust ]]; then verb=install; else verb=create; fi
  micromamba "$verb" -qy -p "$PWD/.venv/rust" -c conda-forge "${packages[@]}" >&2
  PATH=$PWD/.venv/rust/bin:$PATH
fi

scripts/setup_env.py cross
PATH=$PWD/.venv/cross/bin:$PATH

# zig would first build a sanitizer runtime for each target, which nothing calls.
link="'-Clink-arg=-fno-sanitize=undefined'"
# Flags for one target, rather than another profile, so that all targets share the build scripts and macros.
plain="'-Copt-level=0', '-Cdebug-assertions=off', '-Clto=off', '-Clinker-plugin-lto=no', '-Cembed-bitcode=no'"
# Cargo would take these instead.
[[ -z ${OPTIMIZED:-} ]] || unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS

# One run for all targets that have a standard library: it keeps the cores busy while another target links.
for source_of_std in installed built; do
  flags=()
  variables=()
  for platform in "$@"; do
    target=$(triple "$platform")
    [[ $(has_std "$target" && echo installed || echo built) == "$source_of_std" ]] || continue
    flags+=(--target "${target/%-gnu/-gnu.$glibc}" --config "target.$target.rustflags=[$link]")
    [[ " ${OPTIMIZED:-$platform} " == *" $platform "* ]] || flags+=(--config "target.$target.rustflags=[$plain]")
  done
  ((${#flags[@]})) || continue
  if [[ $source_of_std == built ]]; then
    variables+=(RUSTC_BOOTSTRAP=1)
    flags+=("-Zbuild-std=std,panic_unwind" -Zprofile-rustflags)
    # Rust's own start files for musl come with its standard library. Without them, zig links its own.
    for package in bide bide-sim; do
      flags+=(--config "profile.portable.package.$package.rustflags=['-Clink-self-contained=no']")
    done
  fi
  env ${variables[@]+"${variables[@]}"} cargo-zigbuild zigbuild --locked --profile portable -p bide -p bide-sim "${flags[@]}" >&2
done

for platform in "$@"; do
  echo "$platform=${CARGO_TARGET_DIR:-target}/$(triple "$platform")/portable"
done
