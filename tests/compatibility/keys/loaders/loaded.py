from ingot import loader


@loader
def loaded(ctx):
    return [{"id": 1}]
