
# Completes `cargo ccprof …`, and leaves the rest of cargo to the function that had it.
_cargo_ccprof_hook() {
    local at=1
    [[ ${COMP_WORDS[1]} == +* ]] && at=2
    if [[ ${COMP_WORDS[at]} == ccprof ]] && ((COMP_CWORD > at)); then
        local COMP_WORDS=("${COMP_WORDS[@]:at}") COMP_CWORD=$((COMP_CWORD - at))
        compopt -o default
        _cargo_ccprof ccprof "$2" "$3"
    elif [[ -n ${_cargo_ccprof_earlier-} ]]; then
        "$_cargo_ccprof_earlier" "$@"
    else
        compopt -o default
    fi
}

# bash-completion loads cargo's function at its first use, unless `cargo` has one by then.
if ! complete -p cargo &>/dev/null && declare -F _completion_loader >/dev/null; then
    _completion_loader cargo || true
fi
if [[ $(complete -p cargo 2>/dev/null) =~ -F\ ([^ ]+) && ${BASH_REMATCH[1]} != _cargo_ccprof_hook ]]; then
    _cargo_ccprof_earlier=${BASH_REMATCH[1]}
fi
complete -r cargo_ccprof
complete -F _cargo_ccprof_hook cargo
