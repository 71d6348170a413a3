"""Each node takes one step of the runtime. The graph's state only says where the run stands."""

from collections.abc import Hashable, Mapping
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from stalwart_agents import Agent, Position, StateConflict, UsageError

_STEPS = ("read", "model", "check", "execute", "reply")
_ANSWER_KEYS = ("decision", "id", "arguments", "operator")


class State(TypedDict, total=False):
    #: The turn: `text`, or else the last message. The reply is added to `messages`.
    messages: Annotated[list[AnyMessage], add_messages]
    text: str | None
    user: str
    thread: str
    language: str
    context: dict[str, Any]
    #: `Reply.to_dict()` of the run's last reply.
    reply: dict[str, Any] | None
    position: dict[str, Any]


def build(agent: Agent, options: Mapping[str, Any]) -> Any:
    nodes, graph = _Nodes(agent), StateGraph(State)
    graph.add_node("start", nodes.start)
    graph.add_node("confirm", nodes.confirm)
    for name in _STEPS:
        graph.add_node(name, nodes.step)
    graph.add_edge(START, "start")
    # Another worker may advance the run between two nodes, so any node can follow any other.
    routes: dict[Hashable, str] = {name: name for name in (*_STEPS, "confirm")}
    for name in ("start", "confirm", *_STEPS):
        graph.add_conditional_edges(name, _next, {**routes, "end": END})
    return graph.compile(**{"name": agent.name, **options})


def _next(state: State) -> str:
    return str(state["position"]["next"])


class _Nodes:
    def __init__(self, agent: Agent) -> None:
        self.stepper = agent.steps()

    def start(self, state: State, config: RunnableConfig) -> State:
        given: dict[str, Any] = {**config.get("configurable", {}), **state}
        text, last = state.get("text"), next(reversed(state.get("messages") or []), None)
        if text is None and not isinstance(last, HumanMessage):
            raise UsageError("the graph needs 'text', or 'messages' that end with a person's")
        position = self.stepper.start(
            str(last.text) if text is None and last else text or "",
            user=given.get("user") or "",
            thread=str(given.get("thread") or given.get("thread_id") or "main"),
            language=given.get("language"),
            context=given.get("context"),
            # The same when LangGraph runs this task again, so that it starts no second run.
            id=config["metadata"]["langgraph_checkpoint_ns"].rpartition("|")[2],
        )
        return {"text": None, **_update(position)}

    def step(self, state: State, runtime: Runtime[Any]) -> State:
        return _update(self.stepper.take(_position(state), secrets=_secrets(runtime)))

    def confirm(self, state: State, runtime: Runtime[Any]) -> State:
        position, reply = _position(state), state.get("reply") or {}
        waits = reply["waiting"]
        answer = interrupt(
            {"text": reply["text"], "waiting": waits, "problem": state["position"].get("problem")}
        )
        try:
            return _update(self.stepper.decide(position, **_decision(answer, waits)))
        except (StateConflict, UsageError) as error:
            # LangGraph would give the same answer again after an exception, so ask anew.
            update = _update(self.stepper.take(position, secrets=_secrets(runtime)))
            update["position"]["problem"] = str(error)
            return update


def _decision(answer: Any, waits: list[dict[str, Any]]) -> dict[str, Any]:
    found = dict(answer) if isinstance(answer, Mapping) else {"decision": answer}
    if "decision" not in found or found.keys() - _ANSWER_KEYS:
        raise UsageError(f"resume with a decision, or with a mapping of {', '.join(_ANSWER_KEYS)}")
    # An answer is to a question that was shown, never to whatever waits by now.
    ids = [waiting["id"] for waiting in waits]
    if found.setdefault("id", ids[0] if len(ids) == 1 else None) not in ids:
        raise UsageError(f"name the call by its id: {', '.join(ids)}")
    return found


def _position(state: State) -> Position:
    return Position(*(state["position"][key] for key in ("user", "thread", "run", "next")))


def _update(at: Position) -> State:
    update: State = {
        "position": {"user": at.user, "thread": at.thread, "run": at.run, "next": at.next},
        "reply": at.reply.to_dict() if at.reply else None,
    }
    if at.reply and at.next == "end":
        update["messages"] = [AIMessage(at.reply.text, id=at.run or None)]
    return update


def _secrets(runtime: Runtime[Any]) -> Any:
    """From the run's context, which LangGraph does not checkpoint."""
    context = runtime.context
    return (
        context.get("secrets")
        if isinstance(context, Mapping)
        else getattr(context, "secrets", None)
    )
