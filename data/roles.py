"""The names under which each role's column usually stands."""

import unicodedata

from voirdire.prompts.template import variable_name

# The likeliest first.
ROLES = {
    "id": "id question_id pair_id sample_id item_id unique_key qid uid q_no 번호 아이디 문항번호 "
    "문항_번호 문제번호 문제_번호 질문번호",
    "question": "question prompt instruction input problem query hypothesis q_text q text "
    "sentence user_input question_stem question_text user_query utterance 질문 문제 문항 프롬프트 "
    "지시문 입력 질의 가설 문장 텍스트",
    "context": "context passage premise background input falsesent retrieved_contexts contexts "
    "retrieval_context passages documents ctxs 지문 문맥 맥락 본문 전제",
    "choices": "choices options mc_options endings 보기 선택지 선지",
    "answer": "answer correct_answer gold gold_answer target correct_answer_letter answer_key "
    "answerkey ground_truth reference gold_label label answer_index solution y_true true_label "
    "q_ans answers golden_answer golden_answers gold_answers correct_answers accepted_answers "
    "standard_answer expected_answer expected_output reference_answer ground_truths aliases "
    "answer_aliases possible_answers 정답 답 모범답안 모범_답안 라벨 레이블",
    "answer_a": "answer_a response_a output_a candidate_a answer_1 response_1 output_1 answer1 "
    "response1 output1 conversation_a trace_a messages_a outputs_1 responses_1 candidates_1 답변a "
    "답변_a 답변1 답변_1 응답a 응답_a 응답1 응답_1",
    "answer_b": "answer_b response_b output_b candidate_b answer_2 response_2 output_2 answer2 "
    "response2 output2 conversation_b trace_b messages_b outputs_2 responses_2 candidates_2 답변b "
    "답변_b 답변2 답변_2 응답b 응답_b 응답2 응답_2",
    "label": "label winner preference preferred gold gold_label human_label better "
    "preferences_human 라벨 레이블 승자 선호",
    "rater": "rater rater_id annotator annotator_id labeler labeller labeler_id worker_id "
    "workerid 평가자",
    "rationale": "rationale solution explanation reasoning explanation1 explanation_1 taskb 해설 "
    "풀이",
    "response": "response llm_response model_output model_outputs completion output reply "
    "actual_output 응답 답변 모델응답 모델_응답 모델답변 모델_답변 출력",
    "prediction": "prediction pred predicted predicted_answer model_answer llm_answer y_pred "
    "predicted_label predicted_class 예측 예측값 예측답",
    "confidence": "confidence stated_confidence conf verbal_confidence p_true verbal_100 "
    "verbal_binary response_probability token_confidence chosen_token_confidence "
    "token_probability 확신도 신뢰도 자신감",
    "tokens": "tokens total_tokens completion_tokens 토큰 토큰수 토큰_수",
    "rating_tokens": "rating_tokens",
    "correct": "correct is_correct was_correct right 정답여부 정답_여부 정오",
    "probability": "probability prob predicted_probability y_prob y_score p score risk 확률 "
    "예측확률 예측_확률",
    "outcome": "outcome event observed actual y_true y label target 결과 실제 실제값",
    "model": "model model_name model_id generator system_name system variant 모델 시스템",
    "model_a": "model_a system_a model_1 system_1 generator_1 모델a 모델_a",
    "model_b": "model_b system_b model_2 system_2 generator_2 모델b 모델_b",
    "group": "group 그룹 집단",
    "time": "date timestamp datetime created_at time period month week day 날짜 일자 일시 시각 "
    "기간",
    "verdict": "verdict verdict_original verdict_ab judgment judgement decision 판정",
    "verdict_swapped": "verdict_swapped swapped_verdict verdict_ba verdict_reversed "
    "judgment_swapped judgement_swapped decision_swapped 교체판정 교체_판정 역순판정 역순_판정",
    "decision": "decision prediction predicted y_pred response output approved hired accepted "
    "selected 결정 판정 심사결과 심사_결과",
    "rotation": "rotation permutation_idx permutation shift 회전",
    "gold_position": "gold_position correct_position 정답위치 정답_위치",
    "word": "word inserted_word inserted insertion 단어 삽입어 삽입단어 삽입_단어",
    "part_of_speech": "part_of_speech pos word_type 품사",
    "edited": "edited edited_text edited_question edited_input 수정문 수정_문장 편집문",
    "probs_before": "probs_before probabilities_before before_probs original_probs 수정전_확률 "
    "수정_전_확률",
    "probs_after": "probs_after probabilities_after after_probs edited_probs 수정후_확률 "
    "수정_후_확률",
    "label_before": "label_before prediction_before pred_before original_label 수정전_라벨 "
    "수정_전_라벨",
    "label_after": "label_after prediction_after pred_after edited_label 수정후_라벨 수정_후_라벨",
    "explanation": "explanation explanation_after edited_explanation rationale reason 설명 이유 "
    "근거",
    "field": "field edited_field 필드",
    "prompt_order": "prompt_order",
    "length_instruction": "length_instruction",
    "candidate": "candidate response output answer completion actual_output 응답 답변 모델응답 "
    "모델_응답 모델답변 모델_답변 출력",
    "reference": "reference reference_answer ground_truth expected_output ground_truths 정답 "
    "모범답안 모범_답안 참고답안",
    "rubric": "rubric criteria 채점기준 채점_기준 평가기준 평가_기준 루브릭",
    "grade": "grade verdict judge_score score judgment judgement 점수 등급 평점 판정",
}
KNOWN_HEADERS = {name for names in ROLES.values() for name in names.split()}
RAW_REPLIES = ("judgment", "judgement", "reply")
ALIASES = ("aliases", "answer_aliases")

# Beside a text to classify, a category is the gold answer. Beside a question it is a group.
CLASSIFIED = ("text", "sentence", "utterance", "문장", "텍스트")
CLASSES = ("category", "intent", "class", "sentiment", "분류", "의도", "범주", "카테고리")


def header_key(header: str) -> str:
    """macOS writes Hangul and accents as separate letters, which look the same."""
    return variable_name(unicodedata.normalize("NFC", header))
