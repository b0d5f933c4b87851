"""LlamaIndex's default vector store and its BM25, fused by relative score. A passage is a node."""

from collections.abc import Callable
from pathlib import Path

from llama_index.core import StorageContext, VectorStoreIndex, load_index_from_storage
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.schema import TextNode
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.retrievers.bm25 import BM25Retriever

from benchmarks.systems.timing import MODEL, TOP_K, WARM_UP, Search, passages, run

_LANE = 2 * TOP_K


def _load_indexer() -> Callable[[Path], None]:
    model = HuggingFaceEmbedding(MODEL)
    model.get_text_embedding_batch(WARM_UP)

    def build(folder: Path) -> None:
        nodes = [TextNode(id_=id_, text=text) for id_, text in passages(folder).items()]
        VectorStoreIndex(nodes, embed_model=model).storage_context.persist(folder / "llamaindex")
        keywords = BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=_LANE)
        keywords.persist(str(folder / "llamaindex" / "bm25"))

    return build


def _open_searcher(folder: Path) -> Search:
    storage = StorageContext.from_defaults(persist_dir=str(folder / "llamaindex"))
    index = load_index_from_storage(storage, embed_model=HuggingFaceEmbedding(MODEL))
    keywords = BM25Retriever.from_persist_dir(str(folder / "llamaindex" / "bm25"))
    fused = QueryFusionRetriever(
        [index.as_retriever(similarity_top_k=_LANE), keywords],
        llm=MockLLM(),  # never called: one query means that none is generated
        mode="relative_score",
        similarity_top_k=TOP_K,
        num_queries=1,
        use_async=False,
    )
    return lambda question: [hit.node_id for hit in fused.retrieve(question)]


if __name__ == "__main__":
    run(_load_indexer, _open_searcher)
