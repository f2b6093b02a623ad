# Completion for ingot, in bash. Commands and flags come from the program's own help. Models are
# found by their file names, since compiling a project would run its macros.

_ingot_models() {
    local folder=$PWD
    while [[ -n $folder && ! -f $folder/ingot.toml ]]; do
        folder=${folder%/*}
    done
    find "$folder/models" "$folder/seeds" \( -name '*.sql' -o -name '*.csv' \) -printf '%f\n' |
        sed 's/\.[a-z]*$//'
}

_ingot_candidates() {
    local program=$1 word=$2 previous=$3 commands command='' each
    commands=$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $command ]] && grep -qxF -- "$each" <<<"$commands"; then
            command=$each
        fi
    done

    case $previous in
    -s | --select | --exclude | --model) _ingot_models ;;
    --project-dir | --to) compgen -d -- "$word" ;;
    --lang) printf '%s\n' c python ;;
    --format) [[ $command == ls ]] && printf '%s\n' text json dot || printf '%s\n' table csv json ;;
    *)
        if [[ $word == -* ]]; then
            "$program" ${command:+"$command"} --help | sed -n 's/^ \+\(-., \)\?\(--[a-z-]\+\).*/\2/p'
        elif [[ -z $command ]]; then
            echo "$commands"
        elif [[ $previous == "$command" ]]; then
            "$program" "$command" --help | sed -n "1s/^Usage: ingot $command //p" |
                sed 's/\[[^]]*\]//g' | grep -o '\<[a-z]\+\>'
        fi
        ;;
    esac
}

# Candidates are filtered here, not by `compgen -W`, which would expand a file's name as shell code.
_ingot() {
    local candidate
    COMPREPLY=()
    while IFS= read -r candidate; do
        if [[ $candidate == "$2"* ]]; then
            COMPREPLY+=("$(printf %q "$candidate")")
        fi
    done < <(_ingot_candidates "$@" 2>/dev/null)
}

complete -F _ingot ingot
