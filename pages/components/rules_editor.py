"""The editor of a profile's business rules."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.components.text import problem, small
from rag.core.config.business_rules import SHOP_RULES, TESTS, BusinessRule, parse_rule
from rag.core.config.profile import Profile
from rag.core.errors import SettingsError


@st.dialog("Business rules", width="medium")
def edit_rules(profile: Profile, apply: Callable[[Profile], None]) -> None:
    """Edit the rules as a table, and `apply` the profile that has them."""
    small(
        "A record that meets a rule gains or loses its boost, after the threshold. Scores stay "
        "between 0 and 1. “within” counts days. To keep the rules, save the profile."
    )
    rows = pd.DataFrame(map(parse_rule, profile.rules), columns=["Field", "Test", "Value", "Boost"])
    edited = st.data_editor(
        rows.astype({"Field": str, "Test": str, "Value": str, "Boost": float}),
        num_rows="dynamic",
        hide_index=True,
        column_config={
            "Test": st.column_config.SelectboxColumn(options=TESTS, default="=", required=True),
            "Boost": st.column_config.NumberColumn(
                min_value=-1, max_value=1, default=0.05, step=0.01
            ),
        },
    )
    with st.container(horizontal=True):
        is_applied, is_preset = st.button("Apply", type="primary"), st.button("Use the shop preset")
    if is_applied or is_preset:
        try:
            apply(profile.replace(rules=SHOP_RULES if is_preset else rules_in(edited)))
        except SettingsError as error:
            problem(str(error))
        else:
            st.rerun()


def rules_in(table: pd.DataFrame) -> list[str]:
    """Read the editor's rows as rules, or say which row is wrong. Blank rows are passed over."""
    cells = table.fillna({"Field": "", "Value": "", "Boost": 0}).itertuples(index=False)
    rules = []
    for number, (field, test, value, boost) in enumerate(cells, 1):
        rule = BusinessRule(field.strip(), test, value.strip(), boost)
        if rule.field and rule.value:
            try:
                rules.append(str(parse_rule(str(rule))))
            except ValueError as error:
                raise SettingsError(f"Row {number}: {error}.") from None
        elif rule.field or rule.value:
            raise SettingsError(f"Row {number} needs a {'value' if rule.field else 'field'}.")
    return rules
