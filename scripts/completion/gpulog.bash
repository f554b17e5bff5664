# shellcheck shell=bash
# Completion for gpulog's commands. It reads each one's options from its --help.
_gpulog() {
  local word=$2 options i
  # One to a line, each with what it takes: "--sort time|thread".
  options=$("$1" --help 2>/dev/null | sed -n '/^  -/{s/^  //; s/  .*//; s/, /\n/g; p}')
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i + 1]} == = ]]; then
      ((i += 2))
    elif [[ $'\n'$options == *$'\n'"${COMP_WORDS[i]} "* ]]; then
      ((i++))
    elif [[ ${1##*/} == gpulog-run && ${COMP_WORDS[i]} != -* ]]; then
      return # the rest is the program's
    fi
  done
  local candidates=
  if ((i > COMP_CWORD)); then
    local option=$3
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    candidates=$(sed -n "s/^$option //p" <<<"$options" | tr '|' '\n' | grep '^[[:lower:]]')
  elif [[ $word == -* ]]; then
    candidates=$(cut -d ' ' -f 1 <<<"$options")
  elif [[ ${1##*/} == gpulog-run && $word != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
}

complete -o default -F _gpulog gpulog-dump gpulog-run gpulog-doctor gpulog-parquet
