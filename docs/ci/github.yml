# Save as .github/workflows/phasecheck.yml, beside a phasecheck.ini at the root of the repository.
# Set the variables PHASECHECK_SERVER and PHASECHECK_IMAGE, which is where you pushed the image of
# deploy/docker, and the secret PHASECHECK_TOKEN. With no server, run `phasecheck check` instead.
name: phasecheck
on:
  push:
    branches: [main]
  pull_request:

permissions:
  actions: read # which upload-sarif needs in a private repository
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      IMAGE: ${{ vars.PHASECHECK_IMAGE }}
      PHASECHECK_SERVER: ${{ vars.PHASECHECK_SERVER }}
      PHASECHECK_TOKEN: ${{ secrets.PHASECHECK_TOKEN }}
    steps:
      - uses: actions/checkout@v4
      - name: Check the kernels
        run: |
          docker run --rm --volume "$PWD:/work:ro" --workdir /work \
            --env PHASECHECK_SERVER --env PHASECHECK_TOKEN "$IMAGE" \
            phasecheck submit --format sarif --label "repository=$GITHUB_REPOSITORY" \
            --label "branch=${GITHUB_HEAD_REF:-$GITHUB_REF_NAME}" --label "commit=$GITHUB_SHA" \
            >phasecheck.sarif
      - name: Show the findings on their lines
        if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: phasecheck.sarif
          category: phasecheck
