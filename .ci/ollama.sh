# Source this and call start_ollama: it serves a small model on a free loopback port until the
# shell exits, and exports the variables that point the tests at it.

OLLAMA_HOME="${XDG_CACHE_HOME:-$HOME/.cache}/throughline-ci"

install_ollama() {
  [ -x "$OLLAMA_HOME/ollama/bin/ollama" ] && return
  command -v micromamba >/dev/null || { echo "Installing Ollama needs micromamba." >&2; return 1; }
  mkdir -p "$OLLAMA_HOME"
  micromamba create -y -q -p "$OLLAMA_HOME/ollama" -c conda-forge 'ollama=0.24.0=cpu*'
}

start_ollama() {
  local home="$OLLAMA_HOME" weights="$OLLAMA_HOME/weights" port
  local ollama="$home/ollama/bin/ollama" model=smollm2-test
  install_ollama || return 1
  port=$(.venv/bin/python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  export OLLAMA_HOST="127.0.0.1:$port"
  OLLAMA_NO_CLOUD=1 OLLAMA_MODELS="$home/models" "$ollama" serve >"$home/ollama.log" 2>&1 &
  trap "kill $!" EXIT
  for _ in $(seq 60); do "$ollama" list >/dev/null 2>&1 && break || sleep 1; done

  if ! "$ollama" show "$model" >/dev/null 2>&1; then
    .venv/bin/python -c 'from huggingface_hub import hf_hub_download as get; import sys
for name in sys.argv[2:]: get("HuggingFaceTB/SmolLM2-360M-Instruct", name, local_dir=sys.argv[1])' \
      "$weights" model.safetensors {config,generation_config,special_tokens_map,tokenizer,tokenizer_config}.json ||
      return 1
    # One thread: with two, generation crawls whenever another process has a core.
    cat >"$home/Modelfile" <<MODELFILE
FROM $weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER stop <|im_start|>
PARAMETER num_thread 1
MODELFILE
    "$ollama" create "$model" -f "$home/Modelfile" >>"$home/ollama.log" 2>&1 ||
      { tail "$home/ollama.log" >&2; return 1; }
  fi
  export THROUGHLINE_TEST_OLLAMA_URL="http://$OLLAMA_HOST" THROUGHLINE_TEST_OLLAMA_MODEL="$model"
}
