"""Writes SmolVLM as the two GGUF files that Ollama reads: smolvlm_to_gguf.py FOLDER

Ollama cannot import this model itself, and llama.cpp's converter needs PyTorch.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal

Weights = dict[str, np.ndarray]
Config = dict[str, Any]
Q8_0 = gguf.GGMLQuantizationType.Q8_0


def read_weights(path: Path) -> Weights:
    with SafetensorsLocal(path) as tensors:
        return {
            name: gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16).reshape(
                tensor.shape
            )
            for name, tensor in tensors.items()
        }


def write_language_model(folder: Path, config: Config, weights: Weights) -> None:
    writer = gguf.GGUFWriter(folder / "language.gguf", "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_text()))
    for name, matrix in weights.items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # GGUF rotates neighbouring rows of a head, and Hugging Face its two halves.
            halves = matrix.reshape(-1, 2, config["head_dim"] // 2, matrix.shape[1])
            weights[name] = halves.swapaxes(1, 2).reshape(matrix.shape)
    finish(writer, gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, len(weights)), weights)


def add_tokenizer(writer: gguf.GGUFWriter, tokenizer: Config) -> None:
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])


def write_vision_model(folder: Path, whole: Config, weights: Weights) -> None:
    config = whole["vision_config"]
    writer = gguf.GGUFWriter(folder / "vision.gguf", "clip")
    writer.add_type("projector")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(whole["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(whole["scale_factor"])
    writer.add_vision_block_count(config["num_hidden_layers"])
    writer.add_vision_embedding_length(config["hidden_size"])
    writer.add_vision_feed_forward_length(config["intermediate_size"])
    writer.add_vision_head_count(config["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(config["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_patch_size(config["patch_size"])
    writer.add_vision_image_size(config["image_size"])
    # As published, a frame is enlarged and cut into 13 tiles, which takes minutes on a CPU.
    writer.add_vision_preproc_image_size(config["image_size"])
    colours = json.loads((folder / "preprocessor_config.json").read_text())
    writer.add_vision_image_mean(colours["image_mean"])
    writer.add_vision_image_std(colours["image_std"])
    finish(writer, gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, len(weights)), weights)


def finish(writer: gguf.GGUFWriter, names: gguf.TensorNameMap, weights: Weights) -> None:
    for name, values in weights.items():
        known_as = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if values.ndim == 2 and "embeddings" not in name:
            writer.add_tensor(known_as, gguf.quantize(values, Q8_0), raw_dtype=Q8_0)
        else:
            writer.add_tensor(known_as, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(folder: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    weights = read_weights(folder / "model.safetensors")
    seeing = [name for name in weights if name.startswith(("model.vision", "model.connector"))]
    write_vision_model(folder, config, {name: weights.pop(name) for name in seeing})
    language = {name.replace("text_model.", ""): values for name, values in weights.items()}
    write_language_model(folder, config["text_config"], language)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
