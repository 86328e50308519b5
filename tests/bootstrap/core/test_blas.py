from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import ThreadpoolController

from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD


def threads():
    return {each["num_threads"] for each in ThreadpoolController().select(user_api="blas").info()}


def limited():
    with ONE_BLAS_THREAD:
        return threads()


def test_the_limit_holds_in_one_thread_after_another_and_is_lifted():
    before = threads()
    with ThreadPoolExecutor(1) as other:
        assert [limited(), other.submit(limited).result(), limited()] == [{1}] * 3
    assert threads() == before
