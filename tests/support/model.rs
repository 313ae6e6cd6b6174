//! Models for search by meaning: a toy that needs no network, and the real one.

use std::{env, fs};

use serde_json::{Map, json};
use tempfile::TempDir;

use super::{RepoApi, Server, eventually};

/// A model's folder, with real ONNX and tokenizer files. The words of each of the `topics` mean the
/// same, and those of `other_words` are known but mean nothing.
pub fn toy_model(topics: &[&str], other_words: &str) -> TempDir {
    let (mut vocabulary, mut table) = (Map::new(), Vec::new());
    for (topic, words) in ["[UNK]", other_words].iter().chain(topics).enumerate() {
        for word in words.split_whitespace() {
            vocabulary.insert(word.to_owned(), vocabulary.len().into());
            table.extend((0..topics.len()).flat_map(|at| f32::from(at + 2 == topic).to_le_bytes()));
        }
    }
    let shape = [vocabulary.len(), topics.len()].map(|size| number(1, size)).concat();
    let tensor = [shape, number(2, 1), field(8, "table"), field(9, table)].concat();
    let node = [field(1, "table"), field(1, "input_ids"), field(2, "states"), field(4, "Gather")];
    let (input, output) = (field(11, field(1, "input_ids")), field(12, field(1, "states")));
    let graph = [field(1, node.concat()), field(5, tensor), input, output].concat();
    let weights = [number(1, 8), field(7, graph), field(8, number(2, 13))].concat();
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [],
        "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                  "max_input_chars_per_word": 100, "vocab": vocabulary},
    });
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("onnx")).unwrap();
    fs::write(folder.path().join("onnx/model_quantized.onnx"), weights).unwrap();
    fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
    folder
}

/// ONNX is protobuf, of which these two kinds of field are enough.
fn field(tag: usize, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(tag << 3 | 2), &varint(bytes.as_ref().len()), bytes.as_ref()].concat()
}

fn number(tag: usize, value: usize) -> Vec<u8> {
    [varint(tag << 3), varint(value)].concat()
}

fn varint(value: usize) -> Vec<u8> {
    match value >> 7 {
        0 => vec![value as u8],
        rest => [vec![value as u8 | 0x80], varint(rest)].concat(),
    }
}

impl Server {
    /// With the default model, which it downloads unless Hugging Face's cache has it.
    pub fn start_with_real_model() -> Self {
        Self::start_with_model("")
    }

    /// `model` is a name on Hugging Face, or a folder.
    pub fn start_with_model(model: &str) -> Self {
        let is_wanted = |name: &str| {
            let name = name.to_uppercase();
            name == "HOME" || ["HF_", "SSL_", "_PROXY"].iter().any(|part| name.contains(part))
        };
        let outer = Vec::from_iter(env::vars().filter(|(name, _)| is_wanted(name)));
        let outer = outer.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut server = Self::stopped(&Vec::from_iter(outer.chain([("CONTEXO_MODEL", model)])));
        server.run(&["model"]);
        server.restart();
        server.wait_for_model();
        server
    }

    pub fn has_model(&self) -> bool {
        self.with_token("").get("/health").text().contains("semantic_search")
    }

    pub fn wait_for_model(&self) {
        eventually("the model is loaded", || self.has_model());
    }
}

impl RepoApi {
    pub fn unembedded(&self) -> u64 {
        self.get("search?q=x").ok()["unembedded"].as_u64().unwrap()
    }

    pub fn wait_for_vectors(&self) {
        eventually("all text has its vectors", || self.unembedded() == 0);
    }
}
