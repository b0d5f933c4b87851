"""The product's own sentences in an answer, in the languages that it has them in."""

from typing import NamedTuple


class Translation(NamedTuple):
    """A language's English name, the refusal, the clarifying question, and a summary's headings."""

    language: str
    refusal: str
    which_document: str
    introduction: str
    key_points: str


_TRANSLATIONS = {
    "en": Translation(
        "English",
        "I don't have that information in my knowledge base.",
        "Which document do you mean?",
        "Introduction",
        "Key points",
    ),
    "de": Translation(
        "German",
        "Diese Information ist in meiner Wissensbasis nicht enthalten.",
        "Welches Dokument meinen Sie?",
        "Einleitung",
        "Kernpunkte",
    ),
    "fr": Translation(
        "French",
        "Je n'ai pas cette information dans ma base de connaissances.",
        "De quel document parlez-vous ?",
        "Introduction",
        "Points clés",
    ),
    "es": Translation(
        "Spanish",
        "No tengo esa información en mi base de conocimientos.",
        "¿A qué documento se refiere?",
        "Introducción",
        "Puntos clave",
    ),
    "it": Translation(
        "Italian",
        "Non ho questa informazione nella mia base di conoscenza.",
        "A quale documento si riferisce?",
        "Introduzione",
        "Punti chiave",
    ),
    "pt": Translation(
        "Portuguese",
        "Não tenho essa informação na minha base de conhecimento.",
        "A que documento se refere?",
        "Introdução",
        "Pontos principais",
    ),
    "nl": Translation(
        "Dutch",
        "Die informatie staat niet in mijn kennisbank.",
        "Welk document bedoelt u?",
        "Inleiding",
        "Kernpunten",
    ),
    "pl": Translation(
        "Polish",
        "Nie mam tej informacji w mojej bazie wiedzy.",
        "O który dokument chodzi?",
        "Wprowadzenie",
        "Najważniejsze punkty",
    ),
    "ru": Translation(
        "Russian",
        "В моей базе знаний нет этой информации.",
        "Какой документ вы имеете в виду?",
        "Введение",
        "Основные положения",
    ),
    "ar": Translation(
        "Arabic",
        "لا تتوفر هذه المعلومة في قاعدة معارفي.",
        "أي مستند تقصد؟",
        "مقدمة",
        "النقاط الرئيسية",
    ),
    "zh": Translation(
        "Chinese", "我的知识库中没有这方面的信息。", "您指的是哪份文件？", "简介", "要点"
    ),
    "zh-Hant": Translation(
        "Traditional Chinese",
        "我的知識庫中沒有這方面的資訊。",
        "您指的是哪份文件？",
        "簡介",
        "重點",
    ),
    "th": Translation(
        "Thai", "ไม่มีข้อมูลเรื่องนี้ในฐานความรู้", "คุณหมายถึงเอกสารฉบับใด", "บทนำ", "ประเด็นสำคัญ"
    ),
    "ja": Translation(
        "Japanese",
        "その情報はナレッジベースにありません。",
        "どの文書のことですか？",
        "概要",
        "要点",
    ),
    "ko": Translation(
        "Korean",
        "지식 베이스에 해당 정보가 없습니다.",
        "어느 문서를 말씀하시나요?",
        "소개",
        "핵심 내용",
    ),
}

LANGUAGES = {code: translation.language for code, translation in _TRANSLATIONS.items()}
REFUSAL = _TRANSLATIONS["en"].refusal
REFUSALS = frozenset(translation.refusal for translation in _TRANSLATIONS.values())


def translation_for(code: str) -> Translation:
    """Return a language's sentences; English for an unlisted one, though the LLM writes in it."""
    other = _TRANSLATIONS["en"]._replace(language=f"the language whose ISO 639-1 code is {code}")
    return _TRANSLATIONS.get(code, other)
