#!/usr/bin/env bash
# Runs the examples of the README and the manual as they would be pasted, but for the port.
set -euo pipefail
# shellcheck source=.ci/lib.sh
source .ci/lib.sh

# CTX_BIN names a folder of installed programs to use in place of the built ones.
bin="${CTX_BIN:-$bin}"
PATH="$bin:$PATH"
# A busy machine must not make the hook give up.
export CONTEXO_BRIEF_TIMEOUT_MS=60000
# A reader of the README is not in CI, where the hook would not ask.
export CONTEXO_ASK=always
export TMPDIR="$scratch"

# blocks LANGUAGE: the lines of that language's code blocks in standard input.
blocks() {
  sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/p" | sed "/^\`\`\`/d"
}

# follow PAGE FIRST LAST: runs the page's commands between two headings, on a new server. They must
# print the text that the page shows, in which … stands for whatever varies.
follow() {
  HOME="$(mktemp -d -p "$scratch")"
  export HOME CONTEXO_DATA_ROOT="$HOME/.local/share/ctxd"
  start_server
  ln -s "$PWD/demo" "$HOME/demo"
  sed -n "/^$2\$/,/^$3\$/p" "$1" >"$HOME/page"
  blocks sh <"$HOME/page" | sed "s|http://localhost:8080|$url|" >"$HOME/steps.sh"
  (cd "$HOME" && bash -euo pipefail steps.sh 2>&1) | tee "$HOME/printed"
  blocks text <"$HOME/page" | sed 's/…/\n/g' | grep . | while IFS= read -r shown; do
    grep -qF -- "$shown" "$HOME/printed" || { echo "$1 shows, but nothing printed: $shown" >&2 && exit 1; }
  done
  stop_server
}

follow README.md '## Try it' '## Speed'
follow docs/getting-started.md '## Ann shares her notes' '## Next steps'
follow docs/reference/api.md '# HTTP API' '## Conventions'
