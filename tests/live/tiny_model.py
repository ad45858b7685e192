"""Serve SmolLM2-135M-Instruct with llama.cpp until standard input closes. It prints the address first.

The model is far too small to answer well. It proves the wire, and supplies nonsense to survive.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (it teaches numpy the weights' bfloat16)
import numpy
import xllamacpp
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The model's own template has no place for tools, and llama.cpp would drop them without a word.
TEMPLATE = """\
{% for message in messages %}<|im_start|>{{ 'user' if message.role == 'tool' else message.role }}
{{ message.content or '' }}\
{% if loop.first and tools %}

Tools, to call as <tool_call>{"name": ..., "arguments": ...}</tool_call>:
{% for tool in tools %}{{ tool.function | tojson }}
{% endfor %}{% endif %}\
{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def convert(source, target):
    config = json.loads((source / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    for add, key in {
        writer.add_context_length: "max_position_embeddings",
        writer.add_embedding_length: "hidden_size",
        writer.add_block_count: "num_hidden_layers",
        writer.add_feed_forward_length: "intermediate_size",
        writer.add_head_count: "num_attention_heads",
        writer.add_head_count_kv: "num_key_value_heads",
        writer.add_layer_norm_rms_eps: "rms_norm_eps",
        writer.add_rope_freq_base: "rope_theta",
    }.items():
        add(config[key])
    add_vocabulary(writer, source)
    add_weights(writer, source, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_vocabulary(writer, source):
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    control = {added["id"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types([gguf.TokenType["CONTROL" if n in control else "NORMAL"] for n in range(len(by_id))])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def add_weights(writer, source, config):
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    # Transformers rotates the two halves of a head against each other, and llama.cpp its neighbouring rows.
    head = config["hidden_size"] // config["num_attention_heads"]
    interleaved = numpy.arange(head).reshape(2, -1).T.ravel()
    for name, stored in load_file(source / "model.safetensors").items():
        weights = stored.astype(numpy.float32)
        if "q_proj" in name or "k_proj" in name:
            weights = weights.reshape(-1, head, weights.shape[1])[:, interleaved].reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim > 1 else "F32"]
        writer.add_tensor(names[name.removesuffix(".weight")] + ".weight", gguf.quantize(weights, kind), raw_dtype=kind)


def serve(model):
    params = xllamacpp.CommonParams()
    params.model.path = str(model)
    params.chat_template = TEMPLATE
    params.n_ctx, params.n_parallel, params.endpoint_metrics = 8192, 1, True
    params.sampling.temp = 0
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    model = Path(sys.argv[1])
    convert(
        Path(snapshot_download(REPOSITORY, allow_patterns=["*.json", "model.safetensors"], ignore_patterns="*/*")),
        model,
    )
    serve(model)
