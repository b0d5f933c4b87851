"""The one way in: the pages, the command line, the API and MCP all call these operations."""

from rag.serve.operations.access import AccessService
from rag.serve.operations.cards import CardService
from rag.serve.operations.channels import ChannelService
from rag.serve.operations.chat import ChatService
from rag.serve.operations.conversations import ConversationService
from rag.serve.operations.evaluation import EvaluationService
from rag.serve.operations.experiments import ExperimentService
from rag.serve.operations.graph import GraphService
from rag.serve.operations.graph_edits import GraphEditService
from rag.serve.operations.grids import GridService
from rag.serve.operations.jobs import JobService
from rag.serve.operations.library import LibraryService
from rag.serve.operations.maintenance import MaintenanceService
from rag.serve.operations.question_sets import QuestionSetService
from rag.serve.operations.review import ReviewService
from rag.serve.operations.search import SearchService
from rag.serve.operations.system import SystemService


class Service(
    AccessService,
    CardService,
    ChannelService,
    ChatService,
    ConversationService,
    EvaluationService,
    ExperimentService,
    GraphEditService,
    GraphService,
    GridService,
    JobService,
    LibraryService,
    MaintenanceService,
    QuestionSetService,
    ReviewService,
    SearchService,
    SystemService,
):
    """All operations on one knowledge base, for one caller.

    Besides the errors that it lists, any operation raises ForbiddenError if the caller's role is
    too low, and any write raises ReadOnlyError on a read-only file.
    """
