name: Release

on:
  push:
    branches: [main]
  workflow_dispatch:

concurrency: release

jobs:
  look:
    runs-on: ubuntu-latest
    outputs:
      unpublished: ${{ steps.look.outputs.unpublished }}
    steps:
      - uses: actions/checkout@v4
      - id: look
        name: Find out whether this version has programs
        run: |
          version=$(sed -n 's/^version=//p' plugin/libexec/hook)
          published=$(git ls-remote origin "refs/programs/$version/*")
          [ "$(echo "$published" | grep -c .)" -ge 4 ] || echo "unpublished=$version" >>"$GITHUB_OUTPUT"

  build:
    needs: look
    if: needs.look.outputs.unpublished
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: scripts/release-archive dist
      - name: Try the programs
        run: tar -xzf dist/*.tar.gz -C "$RUNNER_TEMP" && "$RUNNER_TEMP/skill-evo/plugin/bin/skill-evo" demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/*.tar.gz

  publish:
    needs: [look, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      TAG: v${{ needs.look.outputs.unpublished }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh auth setup-git && scripts/release "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" dist/*.tar.gz
      - run: gh release view "$TAG" || gh release create "$TAG" --verify-tag --generate-notes dist/*.tar.gz
