#!/bin/sh
# Runs libFuzzer on the native tokenizer for so many seconds (default: 120). Needs Clang and its runtime.
set -eu
cd "$(dirname "$0")/.."

folder=build-native/fuzz
mkdir -p $folder/corpus
clang++ -std=c++17 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Inative \
  native/test/fuzz_tokenizer.cc native/text/*.cc -o $folder/tokenizer
printf '%s' "It wasn't ＡＷＦＵＬ!!! :-) <br /> 3.5 café 屏幕很好👍🏽 🇬🇧 &amp;" | iconv -f UTF-8 -t UTF-16LE >$folder/corpus/start
$folder/tokenizer -max_total_time="${1:-120}" -timeout=2 -verbosity=0 -print_final_stats=1 -artifact_prefix=$folder/ $folder/corpus
