# shellcheck shell=bash
# Completes the three programs from their own --help.
_phasecheck() {
    local word=$2 previous=$3 help choices
    help=$("$1" --help 2>/dev/null)
    if [[ $word == -* ]]; then
        choices=$(sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help")
    elif [[ $previous == --model ]]; then
        choices=$("$1" models --format json | grep -o '"name": "[^"]*' | cut -d '"' -f 4)
    elif [[ $previous == --format ]]; then
        choices=$(sed -n 's/^  --format F *\([^(]*\).*/\1/p' <<<"$help" | sed 's/,\| or / /g')
    elif ((COMP_CWORD == 1)); then
        choices=$(sed -n 's/^  phasecheck[a-z-]* \([a-z]\+\).*/\1/p' <<<"$help" | uniq)
    elif ((COMP_CWORD == 2)) && [[ $previous =~ ^[a-z]+$ ]]; then
        choices=$(sed -n "s/^  phasecheck[a-z-]* $previous \([a-z]\+\).*/\1/p" <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _phasecheck phasecheck phasecheck-server phasecheck-worker
