"""The enrichment job: an LLM or NER model reads each chunk, and its results join the graph."""

import logging
import time
from dataclasses import dataclass
from hashlib import sha256

from rag.core.config.settings import Settings
from rag.core.documents import Progress
from rag.core.errors import ModelUnavailableError
from rag.core.graph import Extraction, ExtractionResult
from rag.graph.build.entity_linker import matching_mention
from rag.graph.build.entity_vectors import EmbedderOf, embed_entity_names
from rag.graph.build.incremental_update import update_graph
from rag.graph.enrichment.evidence_check import ground, only_stated
from rag.graph.enrichment.llm_extraction import extraction_prompt, extraction_schema, parse
from rag.jobs.run import JobRun
from rag.models.cross_encoder import Entailment
from rag.models.llm import RETRY_TEMPERATURE, Llm, Reply, UnusableReplyError
from rag.models.ner import recognise
from rag.text.humanize import pluralize
from rag.text.words import key_of
from store.database import Database
from store.graph import extractions
from store.graph.extractions import Text

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EnrichJob:
    """Each item is a text's `digest` and a `model`. A trial only logs what the models reply."""

    database: Database
    embedder_of: EmbedderOf
    settings: Settings

    def __call__(self, run: JobRun) -> str:
        """Work through the items. If the server is down the job fails, and can be resumed."""
        failed = 0
        for item in run.items():
            with self.database.read() as cursor:
                texts = extractions.texts(cursor, digests=[item.detail["digest"]])
            is_ok = all(self._extract(run, each, item.detail["model"]) for each in texts)
            run.finish({}, ok=is_ok)
            if not is_ok:
                failed += 1
        return f"{pluralize(failed, 'chunk')} gave nothing usable." if failed else ""

    def _extract(self, run: JobRun, text: Text, model: str) -> bool:
        """Extract from one text, reusing a valid cached reply. Return whether it succeeded."""
        if run.arguments["ner"]:
            self._save(text, ExtractionResult("ner", tuple(recognise(model, text.text))), None)
            return True
        settings = self.settings.enrich
        prompt_hash = sha256(repr(extraction_prompt("", settings)).encode()).hexdigest()[:12]
        with self.database.read() as cursor:
            replies = extractions.replies(cursor, model=model, digest=text.digest)
        cached = next((each for each in replies if each.recipe == prompt_hash), None)
        started, failure = time.monotonic(), ""
        if cached and cached.status == "valid":
            (reply, is_cut), seconds = Reply(cached.reply), cached.seconds
        else:
            try:
                reply, is_cut = self._ask(run, model, text.text, is_retry=bool(cached))
            except UnusableReplyError as error:
                reply, is_cut, failure = "", False, str(error)
            run.report(Progress("", 1))  # a reply that a pause cut short is not kept
            seconds = time.monotonic() - started
        parsed = parse(reply)
        grounded, entailment = (
            ground(parsed, text.text, settings),
            Entailment(self.settings.entailment),
        )
        finding, dropped, status = only_stated(grounded, text.text, entailment)
        if failure:
            status = "failed"
        elif is_cut:
            status = "truncated"
        elif not reply.strip():
            status = "empty"
        if status != "valid":
            _log.warning("Extraction from chunk %d by %s: %s", text.chunk_id, model, status)
        outcome = Extraction(
            text.digest,
            model,
            prompt_hash,
            status,
            failure or reply,
            is_repaired=bool(parsed and parsed.is_repaired),
            entities=len(finding.entities),
            triples=len(finding.triples),
            dropped=dropped,
            seconds=seconds,
        )
        self._save(
            text, finding if finding.entities and not run.arguments["trial"] else None, outcome
        )
        return status == "valid"

    def _ask(self, run: JobRun, model: str, text: str, *, is_retry: bool) -> Reply:
        """Ask the LLM. A text that fails while a greeting works is at fault itself."""
        settings = self.settings.enrich
        llm = Llm(self.settings.llm, stop=run.stopping).using(
            model=model,
            temperature=RETRY_TEMPERATURE if is_retry else 0.0,
            frequency_penalty=0,
            max_tokens=2 * settings.max_tokens if is_retry else settings.max_tokens,
        )
        try:
            return llm.complete(
                extraction_prompt(text, settings), schema=extraction_schema(settings)
            )
        except UnusableReplyError:
            raise
        except ModelUnavailableError as error:
            llm.try_out()
            raise UnusableReplyError(str(error)) from None

    def _save(
        self, text: Text, finding: ExtractionResult | None, outcome: Extraction | None
    ) -> None:
        """Write the reply, the nodes, the edges and the names' vectors in one transaction."""
        with self.database.write() as cursor:
            if not (stored := extractions.texts(cursor, digests=[text.digest])):
                return  # deleted meanwhile
            if outcome:
                extractions.save_reply(cursor, outcome)
            if finding is None:
                return
            known = extractions.mentions_in(cursor, stored[0].chunk_id)
            entities = finding.entities if finding.origin == "llm" else ()
            names = {each: " ".join(text.text[each.start : each.end].split()) for each in entities}
            # Also keep names that the rules found: deleting a document could make them drop it.
            stated = {
                key_of(name): name
                for each, name in names.items()
                if not (mention := matching_mention(each, known)) or mention.node == key_of(name)
            }
            extractions.save_result(cursor, text.digest, finding, stated)
            update_graph(cursor)
            embed_entity_names(cursor, list(names.values()), self.embedder_of)
