"""The support desk's own sentences, in each language that it has them in."""

from typing import NamedTuple


class DeskTranslation(NamedTuple):
    """What the support desk says when it hands off, and when it is sent an image."""

    handoff: str
    describe_image: str


_TRANSLATIONS = {
    "en": DeskTranslation(
        "I'm passing this to a person, who will reply here.",
        "I can't see images. Please describe it in words.",
    ),
    "de": DeskTranslation(
        "Ich gebe das an eine Person weiter, die Ihnen hier antwortet.",
        "Ich kann keine Bilder sehen. Bitte beschreiben Sie es mit Worten.",
    ),
    "fr": DeskTranslation(
        "Je transmets votre demande à une personne, qui vous répondra ici.",
        "Je ne peux pas voir les images. Merci de la décrire avec des mots.",
    ),
    "es": DeskTranslation(
        "Le paso con una persona, que le responderá aquí.",
        "No puedo ver imágenes. Por favor, descríbala con palabras.",
    ),
    "zh": DeskTranslation(
        "已为您转接人工客服，稍后会在这里回复您。", "我无法查看图片，请用文字描述。"
    ),
}


def desk_translation_for(code: str) -> DeskTranslation:
    """Return the desk's sentences in a language, or else in English."""
    return _TRANSLATIONS.get(code, _TRANSLATIONS["en"])
