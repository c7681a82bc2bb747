#!/bin/sh
# Checks a folder on a server with nothing but tar and curl 7.76, writes phasecheck.sarif, and exits
# as `phasecheck check` would. It reads PHASECHECK_SERVER and PHASECHECK_TOKEN.
# usage: with-curl.sh FOLDER [FURTHER ARGUMENTS FOR CURL, such as -F model=rc11]
set -u
folder=${1:?usage: $0 FOLDER}
shift

# The token goes by standard input, where other users cannot see it.
api() {
    path=$1
    shift
    printf 'Authorization: Bearer %s' "${PHASECHECK_TOKEN:-}" |
        curl --silent --show-error --fail-with-body --retry 4 --retry-connrefused --header @- \
            "${PHASECHECK_SERVER:?}/v1/jobs$path" "$@"
}

give_up() {
    echo "phasecheck: $1" >&2
    exit 2
}

# A run that gives up must not leave the last one's report behind.
rm -f phasecheck.sarif
archive=$(mktemp) || exit 2
trap 'rm -f "$archive"' EXIT
# The server follows no link, so tar must.
tar -chzf "$archive" -- "$folder" || exit 2
job=$(api "" --header "Idempotency-Key: $(od -An -N16 -tx1 /dev/urandom | tr -d ' ')" \
    --form "file=@$archive;filename=sources.tar.gz" "$@") || give_up "the job was not accepted. $job"
id=$(printf '%s\n' "$job" | sed -n 's/^{"id": "\([0-9a-f-]*\)".*/\1/p')
[ -n "$id" ] || give_up "the answer is no job"

status=
while [ -z "$status" ]; do
    job=$(api "/$id?wait=30") || give_up "lost the job $id. $job"
    status=$(printf '%s\n' "$job" | sed -n 's/.*"exit_code": \([0-9]\).*/\1/p')
done
api "/$id/report?format=sarif" --output phasecheck.sarif || give_up "got no report"
api "/$id/report?format=text" || give_up "got no report"
exit "$status"
