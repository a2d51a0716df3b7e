import atexit
import gc


def run() -> None:
    # Looking for cycles among what the imports make, and again at exit, would be a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    from rankseq.cli import main

    main(prog_name="rankseq")


if __name__ == "__main__":
    run()
