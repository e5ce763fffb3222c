---
name: Test and release

"on":
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        part: [lint, rust, campaign, playbooks, cores, integrations, release]
    runs-on: ubuntu-24.04
    # As root in Debian, which .ci/run needs for the become and SSH tests.
    container:
      image: rust:1.95-bookworm
      # For the namespaces of `make test-ci`.
      options: --cap-add=SYS_ADMIN --cap-add=NET_ADMIN --security-opt=apparmor=unconfined
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Install Python and the Rust components
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update -qq
          apt-get install -qq python3-venv
          rustup component add clippy rustfmt
          rustup target add aarch64-unknown-linux-gnu aarch64-apple-darwin x86_64-unknown-linux-musl
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # What is published is built without caches.
      - uses: Swatinem/rust-cache@v2
        if: github.ref_type != 'tag'
        with:
          key: ${{ matrix.part }}
      - uses: actions/cache@v4
        if: github.ref_type != 'tag'
        with:
          path: |
            .venv
            .cache
          key: tools-${{ matrix.part }}-${{ hashFiles('requirements/*.txt', 'scripts/setup_env.py', 'Makefile') }}
      - run: .ci/run ${{ matrix.part }}
        env:
          REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - uses: actions/upload-artifact@v4
        if: matrix.part == 'release'
        with:
          name: collection
          path: |
            dist/*.tar.gz
            dist/*.whl
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v4
        with:
          name: collection
          path: dist
      - name: Publish the tarball and the wheels that were tested, and the release branch
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tarball="dist/bide-awx-${GITHUB_REF_NAME#v}.tar.gz"
          test -f "$tarball" || { echo "The tag is not the version in galaxy.yml."; exit 1; }
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          if git rev-parse --quiet --verify origin/release; then git branch release origin/release; fi
          commit=$(scripts/release_branch.sh "$tarball")
          git push origin release "$commit:refs/tags/release-${GITHUB_REF_NAME#v}"
          gh release create "$GITHUB_REF_NAME" "$tarball" dist/*.whl --generate-notes

  pypi:
    # Set the variable once PyPI has this workflow as a trusted publisher of bide-awx.
    if: github.ref_type == 'tag' && vars.PUBLISH_TO_PYPI == 'true'
    needs: release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: collection
          path: dist
      - name: Leave out the collection's tarball, which is no Python package
        run: rm dist/*.tar.gz
      - uses: pypa/gh-action-pypi-publish@release/v1
