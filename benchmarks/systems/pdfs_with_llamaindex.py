"""LlamaIndex with its PyMuPDF reader and its default chunks and store, on a folder of PDFs.

It is called as `python pdfs_with_llamaindex.py INDEX FOLDER QUESTION`, and prints a line of JSON.
"""

import json
import sys

from llama_index.core import SimpleDirectoryReader, VectorStoreIndex
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.readers.file import PyMuPDFReader

from benchmarks.systems.timing import MODEL


def main(saved: str, folder: str, question: str) -> tuple[int, str]:
    """Index and save; return the number of chunks, and the best passage."""
    pages = SimpleDirectoryReader(folder, file_extractor={".pdf": PyMuPDFReader()}).load_data()
    index = VectorStoreIndex.from_documents(pages, embed_model=HuggingFaceEmbedding(MODEL))
    index.storage_context.persist(saved)
    return len(index.docstore.docs), index.as_retriever().retrieve(question)[0].text


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
