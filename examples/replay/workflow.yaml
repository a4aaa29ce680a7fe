name: Replay

on:
  pull_request:
    paths: ['station/**']

permissions:
  contents: read
  pull-requests: write

jobs:
  replay:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - name: Install Convoy
        env:
          ARCHIVE: ${{ vars.CONVOY_ARCHIVE_URL }}
        run: |
          curl -fsSL "$ARCHIVE" | tar -xz --strip-components=1 -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP" >> "$GITHUB_PATH"
      - name: Replay the last week
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: |
          printenv CONFIG > "$RUNNER_TEMP/kubeconfig"
          convoy replay -f station --base base/station --station helpdesk -n shop --kubeconfig "$RUNNER_TEMP/kubeconfig" \
            --since 168h --max-refused 20 -o github > replay.md
      - name: Comment on the pull request
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ -s replay.md ]; then
            cat replay.md >> "$GITHUB_STEP_SUMMARY"
            gh pr comment "$NUMBER" --body-file replay.md --edit-last --create-if-none
          fi
