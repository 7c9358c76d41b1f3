# Completion for signalbus. Commands and options come from its own help.
# shellcheck shell=bash disable=SC2207

_signalbus() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices=

    if ((COMP_CWORD == 1)); then
        choices=$("$program" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+')
    elif [[ $command == plugins && $previous == plugins ]]; then
        choices=$("$program" plugins | awk '{ print $1 }')
    elif [[ $previous == --language ]]; then
        choices="c python rust"
    elif [[ $command == prices && $previous == prices ]]; then
        choices=update
    fi
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}

complete -o default -F _signalbus signalbus
