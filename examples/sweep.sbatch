#!/usr/bin/env bash
# Runs a sweep as a Slurm job array, and merges its shards into OUT/run when they have all ended.
#
#   sweep.sbatch [--SBATCH-OPTION=VALUE...] SHARDS OUT PROGRAM [RUN OPTION...]
#   sweep.sbatch --gpus=1 --time=30 8 results/sweep build/bin/kernelproof --device cuda --suite full
#
# The sbatch options go to the array alone, since the merge needs no GPU; variables such as
# SBATCH_ACCOUNT and SBATCH_PARTITION reach both. A requeued task resumes, and so does the whole sweep
# if the command is given again. It prints the ids of the array and of the merge.
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# shard SHARDS OUT PROGRAM [RUN OPTION...]
shard() {
  exec "$3" run "${@:4}" --shard "$SLURM_ARRAY_TASK_ID/$1" --out "$2/shard-$SLURM_ARRAY_TASK_ID" --resume
}

# merge SHARDS OUT PROGRAM. This job can be ended too, so OUT/run appears only when it is whole.
merge() {
  local code=0 shards=() index
  for ((index = 0; index < $1; index++)); do shards+=("$2/shard-$index"); done
  if [[ -e $2/run ]]; then exec "$3" show "$2/run"; fi
  rm -rf "$2/merging"
  "$3" merge "${shards[@]}" --out "$2/merging" || code=$?
  if [[ -f $2/merging/manifest.json ]]; then
    mv -T "$2/merging" "$2/run"
    echo "Moved to $2/run"
  fi
  return "$code"
}

submit() {
  local options=() out program logs array
  while [[ ${1:-} == --* && $1 != --help ]]; do options+=("$1") && shift; done
  if (($# < 3)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
    sed -n '2,/^#SBATCH/s/^#\( \|$\)//p' "$0" >&2
    exit 2
  fi
  program=$(type -P "$3") || {
    echo "$0: $3 is not a program" >&2
    exit 2
  }
  program=$(realpath "$program")
  mkdir -p "$2"
  out=$(realpath "$2")
  logs=${out//%/%%}
  array=$(sbatch --parsable --job-name=kernelproof --array="0-$(($1 - 1))" \
    --output="$logs/shard-%a.log" "${options[@]}" "$0" shard "$1" "$out" "$program" "${@:4}")
  echo "array ${array%%;*}"
  # afterany, since a shard that holds a wrong variant exits 1 and still belongs in the run.
  sbatch --parsable --job-name=kernelproof-merge --dependency="afterany:${array%%;*}" \
    --output="$logs/merge.log" "$0" merge "$1" "$out" "$program" | sed 's/;.*//; s/^/merge /'
}

case ${1:-} in
  shard | merge) "$@" ;;
  *) submit "$@" ;;
esac
