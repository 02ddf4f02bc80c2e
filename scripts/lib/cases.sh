# shellcheck shell=bash
# A case is a folder with config.yaml, input/ and perhaps conditions/. Its name, or its parent's, begins with its app's.

apps=(ecal clusters pixels candidates tracks vertices dedx chain)

# list_cases [FOLDER...]: a line for each case in tests/data and in FOLDER/<app>/: the app, the folder and a --set or none.
list_cases() {
  local app root folder folders
  for app in "${apps[@]}"; do
    folders=(tests/data/"$app"_*)
    for root; do folders+=(${root:+"$root/$app"/*}); done
    for folder in "${folders[@]}"; do
      [[ -f $folder/config.yaml && -d $folder/input ]] || continue
      printf '%s\t%s\t\n' "$app" "$folder"
      [[ $app != ecal ]] || printf '%s\t%s\t%s\n' "$app" "$folder" ecal.time_method=template
      [[ $app != vertices ]] || printf '%s\t%s\t%s\n' "$app" "$folder" vertices.clusterizer=mixture
      [[ $app != tracks ]] || printf '%s\t%s\t%s\n' "$app" "$folder" tracks.formulas=corrected
    done
  done
}

# digest_case BIN FLAG... LINE: runs a line of list_cases, and prints a checksum of the output tables.
# The command in $KRECO_CASE_WRAPPER, if any, runs the app.
digest_case() {
  local app folder setting output wrapper status=0
  IFS=$'\t' read -r app folder setting <<<"${!#}"
  read -r -a wrapper <<<"${KRECO_CASE_WRAPPER:-}"
  output=$(mktemp -d)
  local command=("${wrapper[@]}" "$1/kreco-$app" "$folder/config.yaml" --input "$folder/input" --output "$output/out")
  [[ ! -d $folder/conditions ]] || command+=(--conditions "$folder/conditions")
  if "${command[@]}" ${setting:+--set "$setting"} "${@:2:$#-2}" >"$output/log" 2>&1; then
    echo "$app ${folder##*/} $setting $(cat "$output"/out/*.csv | sha256sum | cut -c1-16)"
  else
    status=1
    echo "$app ${folder##*/} $setting failed: $(head -n 20 "$output/log")" >&2
  fi
  rm -rf "$output"
  return "$status"
}
export -f digest_case

# digest_cases JOBS BIN FLAG...: the same for the lines on standard input.
digest_cases() { xargs -d '\n' -n 1 -P "$1" bash -c 'digest_case "$@"' - "${@:2}" | sort; }

# level_1_flags BIN: prints, a word a line, the flags that move every kernel's scratch to level 1.
level_1_flags() {
  "$1/kreco" info | sed -n 's/^[a-z]* kernels  *//p' | tr -s ', ' '\n' |
    sed 's/.*/--set\nlaunch.kernels.&.scratch_level=1/'
}
