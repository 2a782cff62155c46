#!/usr/bin/env bash
# Trains SmolLM2-135M and the cross-encoder with the CPU preset, and compares the stages.
# learning.sh DATA LIBRARIES OUTPUT. It goes on where it stopped.
set -euo pipefail
data=$1 libraries=$2 out=$3
base=hf:HuggingFaceTB/SmolLM2-135M-Instruct
mkdir -p "$out"

queries=$data/cs/related-work.jsonl
cs=(--library "$libraries/cs")
[ -d "$libraries/cs" ] || citewalk import "$data"/cs/papers-*.xz "${cs[@]}"
citewalk data crawler "$queries" "${cs[@]}" --limit 100 -o "$out/sessions"
citewalk train sft "$out/sessions" --model $base -o "$out/crawler-sft"
printf '[ppo]\nqueries = 4\nexpansions = 8\nsteps = 12\nvalidate_every = 12\nkeep = "last"\n' >"$out/ppo.toml"
citewalk train ppo "$queries" "${cs[@]}" --settings "$out/ppo.toml" \
  --model "hf:$out/crawler-sft" -o "$out/crawler-ppo"
citewalk train compare crawler "$queries" "${cs[@]}" --limit 40 \
  --model $base --model "hf:$out/crawler-sft" --model "hf:$out/crawler-ppo"

here=$(dirname "$0") questions=$out/questions
python "$here/training_questions.py" "$data/bioasq" "$questions"
medical=(--library "$libraries/pubmed-bioasq-words")
short=(--settings "$here/training_qa.toml")
qa=("${medical[@]}" "${short[@]}")
citewalk import "$data"/{pubmed/,bioasq/,bioasq/more-}papers.jsonl.xz "${medical[@]}" --no-vectors
citewalk data episodes "$questions/factoids" "${qa[@]}" -o "$out/episodes"
citewalk train sft "$out/episodes" "${short[@]}" --model $base -o "$out/qa-first"
# One epoch has too few steps to teach the form.
printf '[sft]\nepochs = 0.6\naccumulate = 2\nvalidate_every = 1000\nkeep = "last"\n' >"$out/more.toml"
citewalk train sft "$out/episodes" --settings "$out/more.toml" \
  --model "hf:$out/qa-first" -o "$out/qa-sft"
citewalk train grpo "$questions/all" "${qa[@]}" --model "hf:$out/qa-sft" -o "$out/qa-grpo"
citewalk train compare qa "$questions/all" "${qa[@]}" --limit 120 \
  --model "hf:$out/qa-sft" --model "hf:$out/qa-grpo"

citewalk data selector "$queries" "${cs[@]}" --limit 250 -o "$out/pairs"
citewalk train cross-encoder "$out/pairs" -o "$out/cross-encoder"
citewalk train compare cross-encoder "$out/pairs" \
  --model cross-encoder/ms-marco-MiniLM-L6-v2 --model "$out/cross-encoder"
