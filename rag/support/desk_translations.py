"""The support desk's own sentences, in each language that it has them in."""

from typing import NamedTuple


class DeskTranslation(NamedTuple):
    """What it says at a handoff, to an image or a video, when in doubt, and to hello or thanks."""

    handoff: str
    describe_image: str
    only_words: str
    unsure: str
    greeting: str
    welcome: str


_TRANSLATIONS = {
    "en": DeskTranslation(
        "I'm passing this to a person, who will reply here.",
        "I can't see images. Please describe it in words.",
        "I can only read text. Please type your question.",
        "I'm not sure that this answers your question:",
        "Hello! What would you like to know?",
        "You're welcome.",
    ),
    "de": DeskTranslation(
        "Ich gebe das an eine Person weiter, die Ihnen hier antwortet.",
        "Ich kann keine Bilder sehen. Bitte beschreiben Sie es mit Worten.",
        "Ich kann nur Text lesen. Bitte schreiben Sie Ihre Frage.",
        "Ich bin nicht sicher, ob das Ihre Frage beantwortet:",
        "Hallo! Was möchten Sie wissen?",
        "Gern geschehen.",
    ),
    "fr": DeskTranslation(
        "Je transmets votre demande à une personne, qui vous répondra ici.",
        "Je ne peux pas voir les images. Merci de la décrire avec des mots.",
        "Je ne peux lire que du texte. Merci d'écrire votre question.",
        "Il se peut que ceci ne réponde pas à votre question :",
        "Bonjour ! Que souhaitez-vous savoir ?",
        "Je vous en prie.",
    ),
    "es": DeskTranslation(
        "Le paso con una persona, que le responderá aquí.",
        "No puedo ver imágenes. Por favor, descríbala con palabras.",
        "Solo puedo leer texto. Por favor, escriba su pregunta.",
        "Puede que esto no responda a su pregunta:",
        "¡Hola! ¿Qué desea saber?",
        "De nada.",
    ),
    "zh": DeskTranslation(
        "已为您转接人工客服，稍后会在这里回复您。",
        "我无法查看图片，请用文字描述。",
        "我只能阅读文字，请输入您的问题。",
        "我不确定以下内容能否回答您的问题：",
        "您好！请问有什么可以帮您？",
        "不客气。",
    ),
    "zh-Hant": DeskTranslation(
        "已為您轉接真人客服，稍後會在這裡回覆您。",
        "我無法查看圖片，請用文字描述。",
        "我只能閱讀文字，請輸入您的問題。",
        "我不確定以下內容是否能回答您的問題：",
        "您好！請問有什麼可以幫您？",
        "不客氣。",
    ),
    "ja": DeskTranslation(
        "担当者におつなぎします。こちらで返信いたしますので、お待ちください。",
        "画像は確認できません。お手数ですが、文章でご説明ください。",
        "文章のみ確認できます。お手数ですが、ご質問を入力してください。",
        "ご質問の答えになるか分かりませんが、次の情報が見つかりました。",
        "こんにちは。ご質問をどうぞ。",
        "どういたしまして。",
    ),
    "ko": DeskTranslation(
        "상담원에게 연결해 드리겠습니다. 이 채팅으로 답변드릴 예정입니다.",
        "이미지는 확인할 수 없습니다. 글로 설명해 주세요.",
        "텍스트만 확인할 수 있습니다. 질문을 입력해 주세요.",
        "질문에 맞는 답변인지 확실하지 않습니다:",
        "안녕하세요! 무엇이 궁금하신가요?",
        "천만에요.",
    ),
    "th": DeskTranslation(
        "กำลังส่งเรื่องให้เจ้าหน้าที่ ซึ่งจะตอบกลับในแชทนี้",
        "ไม่สามารถดูรูปภาพได้ กรุณาอธิบายเป็นข้อความ",
        "อ่านได้เฉพาะข้อความ กรุณาพิมพ์คำถามของคุณ",
        "ไม่แน่ใจว่าข้อมูลนี้ตรงกับคำถามของคุณหรือไม่:",
        "สวัสดี มีอะไรให้ช่วยไหม",
        "ด้วยความยินดี",
    ),
}


def desk_translation_for(code: str) -> DeskTranslation:
    """Return the desk's sentences in a language, or else in English."""
    return _TRANSLATIONS.get(code, _TRANSLATIONS["en"])
